"""The audit of the user's own OpenMP."""

import pytest

from tests.analysis.checking import check

RACE, UNVERIFIED = "data-race", "unverified-directive"
LOOP = "for (i = 1; i < n; i++)"
PARALLEL_FOR = "#pragma omp parallel for"


@pytest.mark.parametrize("flags", [(), ("-fopenmp",)])
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{PARALLEL_FOR}\n{LOOP} a[i] = i;", None),
        (f"{PARALLEL_FOR}\n{LOOP} a[i] = a[i - 1];", RACE),
        (f"{PARALLEL_FOR}\n{LOOP} {{ t = a[i]; a[i] = t * t; }}", RACE),
        (f"{PARALLEL_FOR} private(t)\n{LOOP} {{ t = a[i]; a[i] = t * t; }}", None),
        (f"{PARALLEL_FOR} firstprivate(t)\n{LOOP} {{ a[i] = t; t = i * i; }}", UNVERIFIED),
        (f"{PARALLEL_FOR}\n{LOOP} {{ own = a[i]; a[i] = own * own; }}", None),
        (f"{PARALLEL_FOR}\n{LOOP} t += a[i];", RACE),
        (f"{PARALLEL_FOR} reduction(+: t)\n{LOOP} t += a[i];", None),
        (f"{PARALLEL_FOR} reduction(*: t)\n{LOOP} t += a[i];", UNVERIFIED),
        (f"{PARALLEL_FOR} reduction(+: a[0:4])\n{LOOP} a[i % 4] += i;", None),
        (f"{PARALLEL_FOR}\n{LOOP} a[t++] = 0;", RACE),
        (f"{PARALLEL_FOR} linear(t)\n{LOOP} a[t++] = 0;", None),
        (f"{PARALLEL_FOR}\n{LOOP} {{\n#pragma omp atomic\nt += a[i]; }}", None),
        (f"{PARALLEL_FOR}\n{LOOP} {{\n#pragma omp atomic\nt += a[i - 1];\na[i] = 0; }}", RACE),
        (f"{PARALLEL_FOR}\n{LOOP} {{\n#pragma omp critical\nt = t * 2 + a[i]; }}", None),
        (
            f"{PARALLEL_FOR}\n{LOOP} {{\n#pragma omp critical(x)\nt++;\n"
            "#pragma omp critical(y)\nt--; }",
            RACE,
        ),
        (f"{PARALLEL_FOR} ordered\n{LOOP} {{\n#pragma omp ordered\na[i] = a[i - 1]; }}", None),
        (f"{PARALLEL_FOR}\n{LOOP} {{ lock(); t++; lock(); }}", UNVERIFIED),
        (f"{PARALLEL_FOR}\n{LOOP} a[b[i]] = 0;", UNVERIFIED),
        (f"{PARALLEL_FOR}\n{LOOP} b[i] = c[i];", UNVERIFIED),
        (f"{PARALLEL_FOR} if(n < 3)\n{LOOP} a[i] = a[i - 1];", UNVERIFIED),
        (f"{PARALLEL_FOR} schedule(static, 2)\n{LOOP} a[(i - 1) / 2] = i;", UNVERIFIED),
        (f"{PARALLEL_FOR} schedule(simd: static, 4)\n{LOOP} a[i / 8] = i;", UNVERIFIED),
        (f"{PARALLEL_FOR} schedule(dynamic, 16)\n{LOOP} a[i] = a[i - 1];", RACE),
        (f"{PARALLEL_FOR} collapse(2)\n{LOOP} for (t = 0; t < n; t++) a[i * n + t] = 0;", None),
        (f"{PARALLEL_FOR} collapse(2)\n{LOOP} for (t = 0; t < n; t++) a[i] = t;", RACE),
        (f"{PARALLEL_FOR}\n{LOOP} for (t = 0; t < n; t++) a[i * n + t] = 0;", RACE),
        (f"#pragma omp parallel\n{{\n#pragma omp for\n{LOOP} a[i] = t = i; }}", RACE),
        (f"#pragma omp parallel private(t)\n{{\n#pragma omp for\n{LOOP} a[i] = t = i; }}", None),
        (f"#pragma omp parallel\n{{ int u;\n#pragma omp for\n{LOOP} a[i] = u = i; }}", None),
        (
            f"#pragma omp parallel\n{{ int u = lock();\n#pragma omp for\n{LOOP} a[u]++; }}",
            UNVERIFIED,
        ),
        (f"#pragma omp parallel\n#pragma omp for\n{LOOP} a[i] = t = i;", RACE),
        (f"#pragma omp for\n{LOOP} a[i] = t = i;", None),
        (f"#pragma omp for\n{LOOP} a[i] = a[i - 1];", UNVERIFIED),
        (f"#pragma omp simd\n{LOOP} a[i] = a[i + 1];", UNVERIFIED),
        (f"#pragma omp simd\n{LOOP} a[i + 4] = a[i];", RACE),
        (f"#pragma omp simd safelen(4)\n{LOOP} a[i + 4] = a[i];", None),
        (f"{PARALLEL_FOR}\n{LOOP} add(a[i]);", RACE),
        (f"{PARALLEL_FOR}\n{LOOP} add_alone(a[i]);", None),
        (f"{PARALLEL_FOR} reduction(+: total)\n{LOOP} add(a[i]);", UNVERIFIED),
        (f"{PARALLEL_FOR} reduction(+: a[0:2])\n{LOOP} a[5] += i;", UNVERIFIED),
        (f"{PARALLEL_FOR} linear(t: 2)\n{LOOP} a[t] = 1;", UNVERIFIED),
        (f"{PARALLEL_FOR} linear(t: 0)\n{LOOP} a[t++] = 1;", UNVERIFIED),
        (f"{PARALLEL_FOR} if(n < 3)\n{LOOP} a[i] = t = i;", UNVERIFIED),
        (f"{PARALLEL_FOR} if(n * n > 1000)\n{LOOP} a[i] = t = i;", RACE),
        (f"{PARALLEL_FOR}\n{LOOP} {{\n#pragma omp atomic capture\nt = total++; }}", RACE),
        (f"{PARALLEL_FOR}\n{LOOP} {{\n#pragma omp task\na[i] = 1;\na[i] = 2; }}", UNVERIFIED),
        (f"{PARALLEL_FOR}\n{LOOP} {{ a[i] = 1; i++; }}", UNVERIFIED),
        (f"#pragma omp parallel\n{{\n{PARALLEL_FOR}\n{LOOP} a[i]++; }}", UNVERIFIED),
        (f"#pragma omp parallel\n{{\n#pragma omp for nowait\n{LOOP} a[i]++; }}", UNVERIFIED),
        (
            "#pragma omp parallel\n{ int me = 0;\n#pragma omp master\nme = 1;\n"
            f"#pragma omp for\n{LOOP} a[me] += me; }}",
            UNVERIFIED,
        ),
        (
            f"{PARALLEL_FOR}\n{LOOP} {{ int me = 0;\n#ifdef _OPENMP\nme = lock();\n#endif\n"
            "a[me]++; }",
            UNVERIFIED,
        ),
        (f"#pragma omp taskloop\n{LOOP} a[i] = a[i - 1];", UNVERIFIED),
    ],
)
def test_directives(code, expected, flags):
    report = check(
        "int lock(void), own; // -data-race\n#pragma omp threadprivate(own)\n"
        "static int total; static void add(int x) { total += x; }\n"
        "static void add_alone(int x) {\n#pragma omp critical\nadd(x); }\n"
        f"void f(int n, int *restrict a, int *b, int *c, int t) {{ int i;\n{code}\n}}",
        *flags,
    )
    found = [each.code for each in report.remarks if each.code in (RACE, UNVERIFIED)]
    assert found == [expected] * bool(expected)


def test_clauses_and_protections_mean_what_c_says():
    cases = [
        ("linear(t: 2LL)", "a[t++] = 0;", UNVERIFIED),
        ("linear(t: 0x2)", "a[t++] = 0;", UNVERIFIED),
        ("linear(t: (2))", "a[t++] = 0;", UNVERIFIED),
        ("linear(t: k)", "a[t++] = 0;", UNVERIFIED),
        ("linear(t)", "{ a[i] = t; t += k; }", UNVERIFIED),
        ("linear(t: sizeof(int))", "a[t++] = 0;", UNVERIFIED),
        ("linear(a)", "{ *a = 0; a += 2; }", UNVERIFIED),
        ("linear(a: 2LL)", "{ *a = 0; a += 2; }", None),
        ("linear(t: -(010))", "{ a[i] = t; t -= 8; }", None),
        ("linear(t: 2 * (long long)k - 1)", "{ a[i] = t; t += k + k - 1; }", None),
        ("linear(u: k)", "{ a[i] = u; u += k; }", None),
        ("schedule(static, 010)", "a[i / 8] = i;", UNVERIFIED),
        ("num_threads(1u)", "a[i + 1] = a[i];", UNVERIFIED),
        ("", "{\n#pragma omp atomic\na[0] += next(); }", RACE),
        ("", "{\n#pragma omp atomic\na[0] += t++; }", RACE),
        ("", "{\n#pragma omp atomic write\na[0] = t = i; }", RACE),
        ("", "{ int v;\n#pragma omp atomic capture\n{ v = t; t += 2; }\na[i] = v; }", None),
        ("", "{\n#pragma omp critical\na[0] += next(); }", None),
        ("ordered", "{\n#pragma omp ordered\na[i + 1] = i;\na[i] = 0; }", UNVERIFIED),
        ("ordered", "{ a[i] = 0;\n#pragma omp ordered\na[i + 1] = i; }", RACE),
        ("simd", "{\n#pragma omp ordered simd\na[i + 1] = a[i]; }", RACE),
        ("private(k)", "a[i + k] = 0;", UNVERIFIED),
        ("firstprivate(k) lastprivate(k)", "a[i + k] = 0;", None),
        ("collapse(2) private(i, k)", "for (k = 0; k < n; k++) a[i * n + k] = 0;", None),
        ("", "{ own = i; a[i] = own; }", RACE),
    ]
    threadprivate = "{ static int own;\n#pragma omp threadprivate(own)\n}\n"
    text = "static int seed; static int next(void) { return seed++; } // -data-race\n"
    text += f"void first(void) {threadprivate}"
    expected = []
    for number, (clause, body, code) in enumerate(cases):
        text += f"void f{number}(int n, int *restrict a, int t, int k, unsigned u) {{\n"
        text += "static int own; int i;\n"
        expected += [(text.count("\n") + 1, code)] * bool(code)
        text += f"{PARALLEL_FOR} {clause}\nfor (i = 0; i < n; i++) {body} }}\n"
    remarks = check(f"{text}void last(void) {threadprivate}").remarks
    assert [
        (e.span.start.line, e.code) for e in remarks if e.code in (RACE, UNVERIFIED)
    ] == expected


def test_a_race_names_its_witness_and_its_remedy():
    report = check("""
        void f(int n, int m, int *a) {
          int i, j;
        #pragma omp parallel for  // +data-race
          for (i = 0; i < n; i++)
            for (j = 0; j < m; j++) a[i * m + j] = 0;
        }
    """)
    (race,) = [each for each in report.remarks if each.code == RACE]
    assert race.severity == "warning"
    assert race.message == (
        "The threads race on 'j': iteration i = 1 overwrites 'j', which iteration i = 0 wrote "
        "(output dependence, distance 1). Adding 'private(j)' would end it."
    )
    assert len(race.related) == 2
    assert [each.name for each in report.repairs[0].private] == ["j"]


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("{ static int s; s = p[i]; p[i] = s * s; }", ""),
        ("{ static int s[2]; s[0] = p[i]; p[i] = s[0] * s[0]; }", ""),
        ("p[i / 2 % 4] += i;", ""),
        (
            "p[0] += i;",
            " Adding 'reduction(+: p[0:1])' would end it, if the listed elements exist even when"
            " the loop does not run.",
        ),
        ("add(i);", ""),
    ],
)
def test_only_a_clause_that_can_be_written_is_advised(body, advice):
    report = check(f"""
        int total;
        static void add(int x) {{ total += x; }}
        void f(int n, int *restrict p) {{
        #pragma omp parallel for  // +data-race
          for (int i = 0; i < n; i++)
            {body}
        }}
    """)
    (race,) = report.races
    assert race.message.endswith(f"distance 1).{advice}")
