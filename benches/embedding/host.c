/* The operations of main.rs, through JNI on `java -Xint`. Prints nanoseconds: first with each member looked up by name,
   as the Rust API does, and then with its ID kept. The argument is the option for the class path. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static JavaVM *vm;
static JNIEnv *env;
static jclass guest_class;
static int keeps_ids;

#define J(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define ID(type, ...) ({ static type id; if (!id || !keeps_ids) id = J(__VA_ARGS__); id; })
#define STATIC(name, descriptor) guest_class, ID(jmethodID, GetStaticMethodID, guest_class, name, descriptor)
#define METHOD(class, name, descriptor) ID(jmethodID, GetMethodID, class, name, descriptor)
#define STRING "Ljava/lang/String;"
#define SAME STATIC("same", "(Ljava/lang/Object;)Ljava/lang/Object;")

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* Each of five rounds runs the statements `count` times, and each time they do `operations` things. */
#define MEASURE_MANY(count, operations, ...) \
    for (keeps_ids = 0; keeps_ids < 2; keeps_ids++) { \
        long best = 1L << 62; \
        for (int round = 0; round < 5; round++) { \
            long start = now(); \
            for (int n = 0; n < count; n++) { __VA_ARGS__; } \
            long time = now() - start; \
            best = time < best ? time : best; \
        } \
        if (J(ExceptionCheck)) J(FatalError, "an operation threw"); \
        printf("%ld%c", best / count / operations, "|\n"[keeps_ids]); \
    }
#define MEASURE(count, ...) MEASURE_MANY(count, 1, __VA_ARGS__)

static void read_string(jstring string) {
    J(ReleaseStringUTFChars, string, J(GetStringUTFChars, string, NULL));
    J(DeleteLocalRef, string);
}

static void echo_string(const char *text) {
    jstring string = J(NewStringUTF, text);
    read_string(J(CallStaticObjectMethod, STATIC("echo", "(" STRING ")" STRING), string));
    J(DeleteLocalRef, string);
}

static void echo_bytes(const char *bytes, int length) {
    jbyteArray array = J(NewByteArray, length);
    J(SetByteArrayRegion, array, 0, length, (const jbyte *) bytes);
    jbyteArray result = J(CallStaticObjectMethod, STATIC("echo", "([B)[B"), array);
    J(ReleaseByteArrayElements, result, J(GetByteArrayElements, result, NULL), JNI_ABORT);
    J(DeleteLocalRef, array);
    J(DeleteLocalRef, result);
}

static void echo_strings(jclass string_class, int count) {
    jobjectArray array = J(NewObjectArray, count, string_class, NULL);
    for (int i = 0; i < count; i++) {
        jstring word = J(NewStringUTF, "one word");
        J(SetObjectArrayElement, array, i, word);
        J(DeleteLocalRef, word);
    }
    jobjectArray result = J(CallStaticObjectMethod, STATIC("echo", "([" STRING ")[" STRING), array);
    for (int i = 0; i < count; i++) read_string(J(GetObjectArrayElement, result, i));
    J(DeleteLocalRef, array);
    J(DeleteLocalRef, result);
}

static char *repeated(const char *ten_bytes) {
    char *text = calloc(1000001, 1);
    for (int i = 0; i < 1000000; i += 10) memcpy(text + i, ten_bytes, 10);
    return text;
}

static void *call_from_thread(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    J(CallStaticIntMethod, STATIC("add", "(II)I"), 1, 1);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

static jint host_add(JNIEnv *env, jclass class, jint a, jint b) { return a + b; }

static jstring host_echo(JNIEnv *env, jclass class, jstring text) {
    const char *bytes = J(GetStringUTFChars, text, NULL);
    jstring result = J(NewStringUTF, bytes);
    J(ReleaseStringUTFChars, text, bytes);
    return result;
}

int main(int count, char **arguments) {
    long start = now();
    JavaVMOption options[] = {{"-Xint"}, {arguments[1]}};
    JavaVMInitArgs settings = {JNI_VERSION_10, 2, options};
    if (JNI_CreateJavaVM(&vm, (void **) &env, &settings) != JNI_OK) return 1;
    guest_class = J(NewGlobalRef, J(FindClass, "Guest"));
    printf("%ld|\n", now() - start);

    jobject guest = J(NewObject, guest_class, METHOD(guest_class, "<init>", "()V"));
    jclass integer = J(FindClass, "java/lang/Integer"), string = J(FindClass, "java/lang/String");
    jclass throwable = J(FindClass, "java/lang/Throwable"), loaders = J(FindClass, "java/lang/ClassLoader");
    jobject loader = J(CallStaticObjectMethod, loaders,
        J(GetStaticMethodID, loaders, "getSystemClassLoader", "()Ljava/lang/ClassLoader;"));
    char *ascii = repeated("plain text"), *greek = repeated("αβγδε");

    MEASURE(200000, J(CallStaticIntMethod, STATIC("add", "(II)I"), n, n))
    MEASURE(200000, J(CallIntMethod, guest, METHOD(guest_class, "next", "(ILjava/lang/Object;)I"), n, guest))
    MEASURE(200000,
        jobject box = J(CallStaticObjectMethod, integer, ID(jmethodID, GetStaticMethodID, integer, "valueOf", "(I)Ljava/lang/Integer;"), n);
        jobject result = J(CallStaticObjectMethod, SAME, box);
        J(CallIntMethod, result, METHOD(integer, "intValue", "()I"));
        J(DeleteLocalRef, box);
        J(DeleteLocalRef, result))
    MEASURE(200000, J(DeleteLocalRef, J(NewObject, guest_class, METHOD(guest_class, "<init>", "(I)V"), n)))
    MEASURE(200000, J(DeleteLocalRef, J(CallStaticObjectMethod, SAME, guest)))
    MEASURE(200000, J(GetIntField, guest, ID(jfieldID, GetFieldID, guest_class, "count", "I")))
    MEASURE(200000, J(GetStaticIntField, guest_class, ID(jfieldID, GetStaticFieldID, guest_class, "total", "I")))
    MEASURE(200000, read_string(J(GetObjectField, guest, ID(jfieldID, GetFieldID, guest_class, "name", STRING))))
    MEASURE(100000, echo_string("hello, host program"))
    MEASURE(20, echo_string(ascii))
    MEASURE(20, echo_string(greek))
    MEASURE(100000, echo_bytes(ascii, 16))
    MEASURE(50, echo_bytes(ascii, 1000000))
    MEASURE(200, echo_strings(string, 1000))
    MEASURE(20000,
        J(CallStaticVoidMethod, STATIC("fail", "()V"));
        jthrowable thrown = J(ExceptionOccurred);
        J(ExceptionClear);
        read_string(J(CallObjectMethod, thrown, METHOD(throwable, "getMessage", "()" STRING)));
        J(DeleteLocalRef, thrown))
    MEASURE(100000, J(DeleteLocalRef, J(FindClass, "Guest")))
    MEASURE(100000,
        jstring name = J(NewStringUTF, "Guest");
        J(DeleteLocalRef, J(CallObjectMethod, loader, METHOD(loaders, "loadClass", "(" STRING ")Ljava/lang/Class;"), name));
        J(DeleteLocalRef, name))
    MEASURE(500, pthread_t thread; pthread_create(&thread, NULL, call_from_thread, NULL); pthread_join(thread, NULL))

    JNINativeMethod natives[] = {{"hostAdd", "(II)I", host_add}, {"hostEcho", "(" STRING ")" STRING, host_echo}};
    J(RegisterNatives, guest_class, natives, 2);
    MEASURE_MANY(1, 500000, J(CallStaticVoidMethod, STATIC("callHostAdd", "(I)V"), 500000))
    MEASURE_MANY(1, 200000, J(CallStaticVoidMethod, STATIC("callHostEcho", "(I)V"), 200000))
    return 0;
}
