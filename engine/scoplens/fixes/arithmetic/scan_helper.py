"""The text of the helper that scans use. Users' files hold it, so a change needs a new version."""

from __future__ import annotations

from scoplens.results.conditions import READ_COST, SCAN_SHARE, WRITE_COST

SCAN_HELPER = f"""\
/* scoplens-scan 1: tells whether the ranges that a loop will write overlap each other, or one that
   it will read. It gives up before it has cost much more than a twentieth of the loop's work. */
#include <stdlib.h>
struct scan_range {{ size_t start, end; }};
struct range_scan {{ struct scan_range *written; size_t count; int is_unsorted; double budget; }};

static int scan_order(const void *left, const void *right) {{
\tconst struct scan_range *a = left, *b = right;
\treturn (a->start > b->start) - (a->start < b->start);
}}

static int scan_writes(struct range_scan *s, size_t start, size_t size, double work) {{
\tstruct scan_range *all = s->written;
\ts->budget += work / {SCAN_SHARE} - {WRITE_COST};
\tif (s->budget < -1000 || start + size < start) return 0;
\tif ((s->count & (s->count + 1)) == 0) all = realloc(all, 2 * (s->count + 1) * sizeof *all);
\tif (all == NULL) return 0;
\tif (s->count > 0 && start < all[s->count - 1].end) s->is_unsorted = 1;
\tall[s->count].start = start;
\tall[s->count++].end = start + size;
\ts->written = all;
\treturn 1;
}}

static int scan_reads(struct range_scan *s, size_t start, size_t size) {{
\tstruct scan_range *all = s->written;
\tsize_t low, high = s->count;
\ts->budget -= s->is_unsorted ? 200 * (double)high : {READ_COST};
\tif (s->budget < -1000 || start + size < start) return 0;
\tif (s->is_unsorted) qsort(all, high, sizeof *all, scan_order);
\tfor (low = 1; s->is_unsorted && low < high; low++)
\t\tif (all[low].start < all[low - 1].end) return 0;
\ts->is_unsorted = 0;
\tif (high == 0 || start + size <= all[0].start || start >= all[high - 1].end) return 1;
\tfor (low = 0; low < high; s->budget -= {READ_COST}) {{
\t\tsize_t middle = low + (high - low) / 2;
\t\tif (all[middle].end <= start) low = middle + 1;
\t\telse high = middle;
\t}}
\treturn start + size <= all[low].start;
}}

static int scan_ends(struct range_scan *s, int passes) {{
\tpasses = passes && scan_reads(s, 0, 0);
\tfree(s->written);
\treturn passes;
}}"""
