/* PQClean asks glibc's <features.h> for the compiler's version; newlib keeps it here. */
#include <sys/features.h>
