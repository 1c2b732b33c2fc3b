// Each function hands its arguments on to a callback of the same signature, so one call tests both directions.
#include <pthread.h>
#include <stdbool.h>

#define RELAY(name, T) \
    T name(T (*back)(int, T, double), int a, T value, double b) { return back(a + 1, value, b + 1); }

typedef struct { long a, b; } Longs;
typedef struct { double a, b; } Doubles;
typedef struct { long a; double b; } LongDouble;
typedef struct { double a; long b; } DoubleLong;
typedef struct { float a, b, c; } Floats;
typedef struct { char a, b, c; } Bytes;
typedef struct { long a, b, c; } Large;

RELAY(relay_bool, bool)
RELAY(relay_byte, signed char)
RELAY(relay_short, short)
RELAY(relay_char, unsigned short)
RELAY(relay_int, int)
RELAY(relay_long, long)
RELAY(relay_float, float)
RELAY(relay_double, double)
RELAY(relay_longs, Longs)
RELAY(relay_doubles, Doubles)
RELAY(relay_long_double, LongDouble)
RELAY(relay_double_long, DoubleLong)
RELAY(relay_floats, Floats)
RELAY(relay_bytes, Bytes)
RELAY(relay_large, Large)

// More of each kind than there are registers.
void count_up(void (*back)(int, float, int, float, int, float, int, float, int, float,
                           int, float, int, float, int, float, int, float, int, float)) {
    back(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19);
}

void *on_new_thread(void *(*back)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, 0, back, argument);
    pthread_join(thread, &argument);
    return argument;
}
