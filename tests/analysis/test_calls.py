"""Helpers, library functions and what is not supported."""

from tests.analysis.checking import check


def test_helpers_are_followed_with_their_structures(each_clang):
    check(
        """
        void abort(void);
        typedef struct { int w, h, c; float *data; } image;
        typedef struct { int rows, cols; float *data; } small;
        image make(int w, int h);
        static float get(image m, int x, int y) {
          if (x >= m.w) abort();
          return m.data[y * m.w + x];
        }
        static void set(small m, int x, int y, float v) { m.data[y * m.cols + x] = v; }
        void shift(image im) {
          for (int y = 0; y < im.h; y++)    // parallel
            for (int x = 1; x < im.w; x++)  // sequential
              im.data[y * im.w + x] = get(im, x - 1, y);
        }
        void clear(small m) {
          for (int y = 0; y < m.rows; y++)  // parallel
            for (int x = 0; x < m.cols; x++) set(m, x, y, 0);
        }
        image copy(int n, float *x) {
          image out = make(n, 1);
          for (int i = 0; i < n; i++)  // conditional
            out.data[i] = x[i];
          return out;
        }
        """,
        clang=each_clang,
    )


def test_what_a_call_may_do():
    check("""
        #include <math.h>
        int anything(int), same(int) __attribute__((const)), reads(int) __attribute__((pure));
        static int next(void) { static int state; return state = state * 5 + 1; }
        static int deep(int x) { return x ? deep(x - 1) : 0; }
        void f(int n, int *a, int *restrict r, int (*callback)(int)) {
          for (int i = 0; i < n; i++) a[i] = exp(sqrt(i));  // parallel // -opaque-call
          for (int i = 0; i < n; i++) a[i] = same(i);       // parallel
          for (int i = 0; i < n; i++) r[i] = reads(i);      // parallel
          for (int i = 0; i < n; i++) a[i] = reads(i);      // unknown
          for (int i = 0; i < n; i++) a[i] = anything(i);   // unknown // +opaque-call
          for (int i = 0; i < n; i++) a[i] = callback(i);   // unknown // +opaque-call
          for (int i = 0; i < n; i++) a[i] = deep(i);       // parallel
          for (int i = 0; i < n; i++) r[i] = next();        // sequential
        }
    """)


def test_math_is_not_pure_where_errno_is_read():
    check("""
        #include <errno.h>
        #include <math.h>
        int f(int n, double *a) {
          for (int i = 0; i < n; i++) a[i] = sqrt(a[i]);  // unknown // +opaque-call
          for (int i = 0; i < n; i++) a[i] = fabs(a[i]);  // parallel
          return errno;
        }
    """)


def test_unsupported_operations():
    check("""
        _Thread_local int own;
        void f(int n, volatile int *v, _Atomic int *t, int *restrict a, long address) {
          int unset;
          for (int i = 0; i < n; i++) v[i] = 0;  // +unsupported-operation
          for (int i = 0; i < n; i++) t[i]++;  // +unsupported-operation
          for (int i = 0; i < n; i++) __asm__("nop");  // +unsupported-operation
          for (int i = 0; i < n; i++) a[i] = *(int *)(address + i);  // +unsupported-operation
          for (int i = 0; i < n; i++) a[i] = own;  // +unsupported-operation
          for (int i = 0; i < n; i++) a[i] = unset;  // +unsupported-operation
        }
    """)


def test_every_reason_is_recorded():
    check("""
        int anything(int);
        void f(int n, int *a, int *at) {
          for (int i = 0; i < n; i++) {  // unknown
            anything(i);                 // +opaque-call
            a[at[i]] = 0;                // +non-affine-access
            if (at[i]) break;            // +irregular-control-flow
          }
        }
    """)


def test_a_math_name_with_another_meaning():
    check("""
        void clog(int), log2(double);
        int y1(double);
        void f(int n, int __attribute__((address_space(1))) *far) {
          for (int i = 0; i < n; i++) far[i] = 0;  // unknown // +unsupported-operation
        }
        void g(int n) {
          for (int i = 0; i < n; i++) clog(i);     // unknown
          for (int i = 0; i < n; i++) log2(i);     // unknown
          for (int i = 0; i < n; i++) y1(i);       // unknown
        }
    """)


def test_a_condition_may_skip_a_call_unless_that_is_all_that_the_loop_is_for():
    check("""
        void send(void *, const char *);
        static void put(void *to, const char *bytes) { if (to) send(to, bytes); }
        void f(void *to, int n, int *a) {
          char bytes[2];
          for (int i = 0; i < n; i++) {  // unknown
            bytes[0] = a[i], bytes[1] = a[i] >> 8;
            put(to, bytes);              // +opaque-call
          }
          for (int i = 0; i < n; i++) {  // conditional
            a[i] *= 2;
            put(to, "");
          }
        }
    """)


def test_abs_is_quoted_with_its_one_argument():
    report = check("""
        #include <stdlib.h>
        void f(int n, const int *to, int *restrict out) {
          for (int i = 0; i < n; i++)  // unknown
            out[abs(to[i])] = i;
        }
    """)
    assert "'out[abs(to[i])]'" in report.loops[0].summary


def test_a_condition_against_an_exit_must_leave_a_store():
    report = check("""
        #include <stdlib.h>
        void f(int n, int first, int last, int k, int room, int *restrict out) {
          for (int i = 0; i < n; i++)  // unknown
            if (i >= first && i <= last) {
              if (++k > room) exit(1);
              out[k] = i;
            }
        }
    """)
    assert not report.loops[0].conditions
