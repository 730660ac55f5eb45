"""OpenMP that the audit does not understand gives neither a race nor silence, and gets no fix."""

import pytest

from tests.analysis.checking import check, messages
from tests.fixes.checking import refusal

RACE, UNVERIFIED = "data-race", "unverified-directive"
FOR = "#pragma omp parallel for"
LOOP = "for (int i = 0; i < n; i++)"
RACY, CLEAN = "t += a[i];", "a[i] = i;"
C23 = "-std=gnu2x"


def program(code, head=""):
    return f"{head}\nint f(int n, int *restrict a) {{\nint t = 0, j = 0;\n{code}\nreturn t;\n}}\n"


def audited(text):
    report = check(f"{text}// -compile-error", C23)
    assert bool(report.repairs) == bool(messages(report, RACE))
    return [each for each in report.remarks if each.code in (RACE, UNVERIFIED)]


@pytest.mark.parametrize("body", [RACY, CLEAN])
@pytest.mark.parametrize(
    ("code", "named"),
    [
        (f"#pragma omp critical\n{{\n{FOR}\n{LOOP} BODY }}", "'critical' directive around"),
        (f"#pragma omp teams\n{FOR}\n{LOOP} BODY", "'teams' directive around"),
        (f'_Pragma("omp task") _Pragma("omp parallel for") {LOOP} BODY', "'task'"),
        (f"#pragma omp parallel future(t)\n#pragma omp for\n{LOOP} BODY", "'future' clause"),
        (f"[[omp::directive(parallel private(t))]] {{\n#pragma omp for\n{LOOP} BODY }}", "attrib"),
        (f"{FOR}\n#pragma omp tile sizes(8)\n{LOOP} BODY", "'tile' directive under"),
        (f"{FOR}\n#pragma omp unroll partial\n{LOOP} BODY", "'unroll' directive under"),
        (f"{FOR}\n[[omp::directive(reverse)]] {LOOP} BODY", "'reverse' directive under"),
        (f"#pragma omp reverse\n{LOOP} BODY", "'reverse'"),
        (f"#pragma omp future\n{LOOP} BODY", "'future'"),
        (f"#pragma ompx future\n{LOOP} BODY", "'future'"),
        (f"#pragma omp teams parallel for\n{LOOP} BODY", "'teams'"),
        (f"#pragma omp metadirective otherwise(parallel for)\n{LOOP} BODY", "'metadirective'"),
        (
            f"#pragma omp begin metadirective\nj++;\n{LOOP} BODY\n#pragma omp end metadirective",
            "'begin metadirective'",
        ),
        (f"[[omp::directive(parallel for)]] {LOOP} BODY", "attribute"),
        (f"[[__omp__ :: __directive__(parallel for)]]\n{LOOP} BODY", "attribute"),
        (f"#define P(x) [[omp::directive(x)]]\nP(parallel for) {LOOP} BODY", "attribute"),
        (f"[[omp::sequence(directive(parallel), omp::directive(for))]] {LOOP} BODY", "attribute"),
        (f"{FOR}\n{LOOP} [[omp::directive(atomic)]] BODY", "'atomic' directive inside"),
        (f"{FOR}\n{LOOP}\n#pragma omp atomic memscope(device)\nBODY", "'memscope' clause"),
        (f"{FOR} default(private: scalar)\n{LOOP} BODY", "'default' clause"),
        (f"{FOR} num_threads(1, 4)\n{LOOP} BODY", "'num_threads' clause"),
        (f"{FOR} firstprivate(saved: j)\n{LOOP} BODY", "'firstprivate' clause"),
        (f"{FOR} linear(j: step(2))\n{LOOP} BODY", "'linear' clause"),
        (f"{FOR} reduction(task, +: j)\n{LOOP} BODY", "'reduction' clause"),
        (f"{FOR} schedule(future)\n{LOOP} BODY", "'schedule' clause"),
    ],
)
def test_what_is_not_understood_is_named(code, named, body):
    (remark,) = audited(program(code.replace("BODY", body)))
    assert remark.code == UNVERIFIED
    assert named in remark.message
    assert not remark.quiet


@pytest.mark.parametrize(
    ("head", "body", "named"),
    [
        ("int s; void add(int x) {\n#pragma omp masked\ns += x; }", "add(i);", "that it calls"),
        ("int s [[omp::decl(threadprivate)]];", "s += i;", "attribute"),
        ("int s;\n#pragma omp groupprivate(s)", "s += i;", "'groupprivate'"),
        (
            "int s; void alone(int);\n#pragma omp declare variant(alone) match(construct={for})\n"
            "void add(int x) { s += x; }",
            "add(i);",
            "'declare variant'",
        ),
    ],
)
def test_directives_elsewhere_in_the_file_count(head, body, named):
    (remark,) = audited(program(f"{FOR}\n{LOOP} {body}", head))
    assert (remark.code, named in remark.message) == (UNVERIFIED, True)


@pytest.mark.parametrize(
    "directive",
    [
        f"{FOR} default(shared) proc_bind(close) schedule(nonmonotonic: guided)",
        f"{FOR} order(reproducible: concurrent) if(parallel: n > 100) num_threads(n + 2)",
        f"#pragma omp single\nj++;\n{FOR}",
        f"{FOR}\n[[unknown::hint]]",
    ],
)
def test_what_is_understood_is_still_audited(directive):
    assert [each.code for each in audited(program(f"{directive}\n{LOOP} {RACY}"))] == [RACE]
    assert audited(program(f"{directive}\n{LOOP} {CLEAN}")) == []


NEST = f"{LOOP} for (int k = 0; k < n; k++) a[k * n + i] += k;"


@pytest.mark.parametrize("action", ["parallelize", "simd", "optimize", "repair"])
@pytest.mark.parametrize(
    "code",
    [
        f"[[omp::directive(parallel for collapse(2))]] {NEST}",
        f"#pragma omp tile sizes(4, 4)\n{NEST}",
        f"#pragma omp interchange\n{NEST}",
        f"#pragma omp metadirective otherwise(parallel for collapse(2))\n{NEST}",
        f"#ifdef THREADS\n[[omp::directive(parallel for)]]\n#endif\n{LOOP} {CLEAN}",
        f"{LOOP} [[omp::directive(atomic)]] a[i] += 1;",
        f"{FOR} default(private: scalar)\n{LOOP} {RACY}",
    ],
)
def test_fixes_leave_such_a_loop_alone(action, code):
    refusal(action, program(code), flags=(C23,))


def test_a_variable_that_an_attribute_gives_each_thread_gets_no_threads():
    text = program(f"{LOOP} a[i] = own;", "[[omp::decl(threadprivate)]] int own;")
    assert "its own 'own'" in refusal("parallelize", text, flags=(C23,))


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (f"{FOR}\n{LOOP} {{ t = a[i]; a[i] = t * t; }}", "'lastprivate(t)' and 'firstprivate(t)'"),
        (f"int h[4] = {{0}};\n{FOR}\n{LOOP} h[i % 4]++;\nt = h[1];", "'reduction(+: h[0:4])'"),
        (f"{FOR}\n{LOOP} count[i % 4]++;", None),
        (f"int w[1 << 22];\n{FOR}\n{LOOP} {{ w[0] = a[i]; a[i] = w[0] * w[0]; }}", None),
        (f"int w[n];\n{FOR}\n{LOOP} {{ w[0] = a[i]; a[i] = w[0] * w[0]; }}", None),
        (f"{FOR}\nfor (int i = j; i < n; i++) {{ j = a[i]; a[i] = j * j; }}", None),
    ],
)
def test_a_race_advises_only_clauses_that_are_safe_to_copy(code, advice):
    (race,) = audited(program(code, "int count[16];"))
    assert race.code == RACE
    assert race.message.partition(" Adding ")[2] == (f"{advice} would end it." if advice else "")


def test_a_floating_point_maximum():
    head = "#pragma omp declare reduction(exact_max: float: omp_out = fmaxf(omp_in, omp_out))"
    code = f"float m = 0;\n{FOR} CLAUSE\n{LOOP} m = a[i] > m ? a[i] : m;\nt = m;"
    assert audited(program(code.replace("CLAUSE", "reduction(exact_max: m)"), head)) == []
    (race,) = audited(program(code.replace("CLAUSE", "")))
    assert race.message.endswith("would end it, if 'm' cannot end as an infinity.")
