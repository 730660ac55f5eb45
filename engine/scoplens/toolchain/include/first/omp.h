/* From OpenMP 5.0 on, libomp's header defines one function twice, in variants that only -fopenmp
   tells apart. The analysis defines _OPENMP without that flag, so the header is shown 4.5. */

#pragma push_macro("_OPENMP")
#ifdef _OPENMP
#undef _OPENMP
#define _OPENMP 201511
#endif
#include_next <omp.h>
#pragma pop_macro("_OPENMP")
