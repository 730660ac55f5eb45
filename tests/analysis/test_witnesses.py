"""Witnesses: that a run can reach them, and how they are said."""

from tests.analysis.checking import check


def test_a_witness_is_in_an_iteration_that_the_outer_loop_gets_to():
    check("""
        void f(int m, int n, int *a) {
          for (int i = 0; i; i++)
        #pragma omp parallel for                             // -data-race
            for (int j = 0; j < m; j++) a[0] = j;            // unknown
          for (int i = 0; i != 3; i++)
            if (i == 5)
              for (int j = 0; j < m; j++) a[j + 1] = a[j];   // unknown
          for (int i = 0; i < n; i++)
            if (i == 5)
              for (int j = 0; j < m; j++) a[j + 1] = a[j];   // sequential
        }
    """)


def test_a_witness_does_not_wait_for_an_outer_counter_to_wrap():
    report = check("""
        void f(unsigned n, int *length, unsigned char *a) {
          int at = 0;
          unsigned i = 0;
          do
            for (unsigned j = i + 1; j < n; j++) { a[at] += j; at = j; }  // sequential
          while (++i < *length);
        }
    """)
    witness = report.loops[1].witness
    assert witness.text.startswith("Iteration j = 2 reads 'at', which iteration j = 1 wrote")
    assert dict(witness.values).items() >= {"n": 3, "i": 0}.items()


def test_an_element_with_no_plain_subscript_is_given_as_a_number():
    report = check("""
        void f(int n, int p, unsigned char *b) {
          for (int i = 0; i < n; i++)
            for (int r = 0; r < p; r++) b[i * 1073741824u + 7] = r;  // sequential
        }
    """)
    assert report.loops[1].witness.text.startswith("With i = 0, iteration r = 1 overwrites 'b[7]'")


def test_a_witness_gives_memory_that_was_read_twice_one_value():
    report = check("""
        int count;
        void f(int p, int *a) {
          for (int *j = a; j != a + count; j++) {
            j[0] = j[1];
            int *row = a + (count + (j - a)) * p;
            for (int r = p - 1; r >= 0; r--) row[r] = row[r + 1] + a[count];  // sequential
          }
        }
    """)
    witness = report.loops[1].witness
    assert dict(witness.values) == {"p": 2, "count": 1}
    assert "reads 'a[3]'" in witness.text


def test_a_witness_does_not_rest_on_a_subscript_beyond_a_declared_row():
    report = check("""
        void f(unsigned n, unsigned m, signed char from, long mat[restrict][12]) {
          for (unsigned i = 1; i < n; i++)                           // unknown
            for (signed char j = from; j < from + m; j += 2) mat[i][(signed char)(j - from)] = i;
        }
    """)
    assert report.loops[0].witness is None


def test_the_values_of_a_witness_under_an_inequation():
    report = check("""
        void f(int n, int m, int *a) {
          if (n != m)
            for (int i = 1; i < n; i++) a[i] = a[i - 1];  // sequential
        }
    """)
    assert dict(report.loops[0].witness.values) == {"n": 3, "m": 0}


def test_no_witness_rests_on_the_distance_between_two_pointers():
    report = check("""
        struct view { int *data; } view;
        int *out;
        void f(int m, int *restrict b) {
          for (int *i = view.data; i != view.data + 4; i++) {
            *i += 1;
            for (int *j = b; j < b + m; j++) {  // sequential
              j[0] = j[1];
              out[j - b] = b[i - view.data + 4];
            }
          }
        }
    """)
    assert report.loops[1].witness.kind == "anti"
