/* The other half of Natives.java. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define J(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(result, name, ...) JNIEXPORT result JNICALL Java_Natives_##name(JNIEnv *env, jclass cls, ##__VA_ARGS__)
#define TO_STRING "()Ljava/lang/String;"

static JavaVM *vm;

static jint twice(JNIEnv *env, jclass cls, jint value) { return 2 * value; }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *given, void *reserved) {
    JNIEnv *env;
    vm = given;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    JNINativeMethod method = {"registered", "(I)I", twice};
    J(RegisterNatives, J(FindClass, "Natives"), &method, 1);
    return JNI_VERSION_10;
}

JNIEXPORT void JNICALL JNI_OnUnload(JavaVM *given, void *reserved) {
    JNIEnv *env;
    (*given)->GetEnv(given, (void **) &env, JNI_VERSION_1_8);
    jclass system = J(FindClass, "java/lang/System");
    jmethodID set = J(GetStaticMethodID, system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    J(CallStaticObjectMethod, system, set, J(NewStringUTF, "unloaded"), J(NewStringUTF, ""));
}

NATIVE(jclass, 00024Plugin_findSelf) { return J(FindClass, "Natives$Plugin"); }

static jobject call_with_list(JNIEnv *env, jclass cls, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    jobject result = J(CallStaticObjectMethodV, cls, method, list);
    va_end(list);
    return result;
}

/* More arguments of both classes than there are registers, passed back in each of the three forms. */
NATIVE(jstring, spill, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f1, jdouble d2, jfloat f3,
       jdouble d4, jfloat f5, jdouble d6, jfloat f7, jdouble d8, jfloat f9, jdouble d10, jstring text) {
    jmethodID back = J(GetStaticMethodID, cls, "spilled", "(ZBCSIJFDFDFDFDFDLjava/lang/String;)Ljava/lang/String;");
    text = J(CallStaticObjectMethod, cls, back, z, b, c, s, i, j, f1, d2, f3, d4, f5, d6, f7, d8, f9, d10, text);
    text = call_with_list(env, cls, back, z, b, c, s, i, j, f1, d2, f3, d4, f5, d6, f7, d8, f9, d10, text);
    jvalue all[] = {{.z = z}, {.b = b}, {.c = c}, {.s = s}, {.i = i}, {.j = j}, {.f = f1}, {.d = d2}, {.f = f3},
                    {.d = d4}, {.f = f5}, {.d = d6}, {.f = f7}, {.d = d8}, {.f = f9}, {.d = d10}, {.l = text}};
    return J(CallStaticObjectMethodA, cls, back, all);
}

#define DIGITS (a * 10000 + J(GetArrayLength, b) * 1000 + c * 100 + (d != NULL) * 10)
NATIVE(jlong, four, jint a, jarray b, jlong c, jobject d) { return DIGITS; }
NATIVE(jlong, five, jint a, jarray b, jlong c, jobject d, jbyte e) { return DIGITS + e; }
NATIVE(jlong, ownFour, jint a, jarray b, jlong c, jobject d) { return DIGITS + J(IsSameObject, cls, d); }
NATIVE(jlong, ownFive, jint a, jarray b, jlong c, jobject d, jbyte e) { return DIGITS + e; }

NATIVE(jint, deleteArguments, jobject argument) {
    jint kind = J(GetObjectRefType, argument);
    J(DeleteLocalRef, argument);
    J(DeleteLocalRef, cls);
    return kind * 10 + J(GetStringLength, J(NewStringUTF, "new"));
}

static jint length_after_collection(JNIEnv *env, jstring text) {
    jclass system = J(FindClass, "java/lang/System");
    jweak watched = J(NewWeakGlobalRef, text);
    J(CallStaticVoidMethod, system, J(GetStaticMethodID, system, "gc", "()V"));
    return J(IsSameObject, watched, text) ? J(GetStringLength, text) : -1;
}

NATIVE(jint, moved, jstring text) { return length_after_collection(env, text); }
NATIVE(jint, movedWhileLocked, jstring text) { return length_after_collection(env, text); }

NATIVE(jint, throughLastingReferences) {
    jfieldID field = J(GetFieldID, J(GetObjectClass, cls), "i", "I");
    jobject global = J(NewGlobalRef, cls), weak = J(NewWeakGlobalRef, cls);
    J(SetIntField, global, field, J(GetIntField, weak, field) + 10);
    J(SetIntField, weak, field, J(GetIntField, global, field) + 100);
    J(DeleteGlobalRef, global);
    J(DeleteWeakGlobalRef, weak);
    return J(GetIntField, cls, field);
}

/* Only the low bits of these results count. */
NATIVE(jint, narrowZ) { return 0x100; }
NATIVE(jint, narrowB) { return 0x1FF; }
NATIVE(jint, narrowC) { return -1; }
NATIVE(jint, narrowS) { return 0x18000; }
NATIVE(jfloat, half__F, jfloat value) { return value / 2; }
NATIVE(jdouble, half__D, jdouble value) { return value / 2; }
NATIVE(jint, d_000e9j_000e0_1vu___3_3I, jobject unused) { return 42; }
NATIVE(void, unregister) { J(UnregisterNatives, cls); }

#define BUMP(Type, name, descriptor, step) do { \
    jfieldID field = J(GetFieldID, own, name, descriptor); \
    J(Set##Type##Field, cls, field, J(Get##Type##Field, cls, field) + step); \
} while (0)

NATIVE(void, bumpFields) {
    jclass own = J(GetObjectClass, cls);
    BUMP(Boolean, "z", "Z", 1);
    BUMP(Byte, "b", "B", -1);
    BUMP(Char, "c", "C", -1);
    BUMP(Short, "s", "S", -1);
    BUMP(Int, "i", "I", -5);
    BUMP(Long, "j", "J", (1LL << 40));
    BUMP(Float, "f", "F", 1);
    BUMP(Double, "d", "D", 0.25);
    J(SetObjectField, cls, J(GetFieldID, own, "l", "Ljava/lang/Object;"), cls);
    jfieldID total = J(GetStaticFieldID, own, "total", "D");
    J(SetStaticDoubleField, own, total, J(GetStaticDoubleField, own, total) + 0.5);
}

NATIVE(jboolean, holdsOwnLock) {
    jclass thread = J(FindClass, "java/lang/Thread");
    if (J(MonitorEnter, cls) != 0 || J(MonitorExit, cls) != 0) return JNI_FALSE;
    return J(CallStaticBooleanMethod, thread, J(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"), cls);
}

NATIVE(jstring, names, jobject receiver) {
    jclass derived = J(GetObjectClass, receiver), string = J(FindClass, "java/lang/String");
    if (!J(IsSameObject, J(GetSuperclass, derived), cls) || !J(IsAssignableFrom, derived, cls)) return NULL;
    if (J(IsAssignableFrom, cls, derived) || !J(IsInstanceOf, receiver, cls) || !J(GetModule, cls)) return NULL;
    jmethodID name = J(GetMethodID, cls, "name", TO_STRING);
    jmethodID concat = J(GetMethodID, string, "concat", "(Ljava/lang/String;)Ljava/lang/String;");
    return J(CallObjectMethod, J(CallObjectMethod, receiver, name), concat, J(CallNonvirtualObjectMethod, receiver, cls, name));
}

NATIVE(jobject, construct) { return J(NewObject, cls, J(GetMethodID, cls, "<init>", "(IF)V"), 7, 1.5f); }

NATIVE(jobjectArray, reflect) {
    jobject method = J(ToReflectedMethod, cls, J(GetMethodID, cls, "name", TO_STRING), JNI_FALSE);
    jobject field = J(ToReflectedField, cls, J(GetFieldID, cls, "j", "J"), JNI_FALSE);
    jobjectArray both = J(NewObjectArray, 2, J(FindClass, "java/lang/Object"), field);
    J(SetObjectArrayElement, both, 0, J(ToReflectedMethod, cls, J(FromReflectedMethod, method), JNI_FALSE));
    field = J(GetObjectArrayElement, both, 1);
    J(SetObjectArrayElement, both, 1, J(ToReflectedField, cls, J(FromReflectedField, field), JNI_FALSE));
    return both;
}

/* The lengths, then the text by way of each function that reads one. */
NATIVE(jstring, strings, jstring text) {
    jchar out[64] = {J(GetStringLength, text), J(GetStringUTFLength, text)};
    char part[16];
    const char *utf = J(GetStringUTFChars, text, NULL);
    jstring again = J(NewStringUTF, utf);
    J(ReleaseStringUTFChars, text, utf);
    const jchar *units = J(GetStringChars, again, NULL);
    memcpy(out + 2, units, 6 * sizeof(jchar));
    J(ReleaseStringChars, again, units);
    units = J(GetStringCritical, text, NULL);
    out[8] = units[3];
    J(ReleaseStringCritical, text, units);
    J(GetStringUTFRegion, text, 1, 2, part);
    J(GetStringRegion, J(NewStringUTF, part), 0, 2, out + 9);
    return J(NewString, out, 11);
}

NATIVE(void, arrays, jintArray values, jdoubleArray more, jbooleanArray flags) {
    jint *elements = J(GetIntArrayElements, values, NULL);
    elements[0] = 10 * J(GetArrayLength, values);
    J(ReleaseIntArrayElements, values, elements, JNI_COMMIT);
    elements[1] = -1;
    J(ReleaseIntArrayElements, values, elements, JNI_ABORT);
    jdouble pair[2];
    J(GetDoubleArrayRegion, more, 1, 2, pair);
    J(SetDoubleArrayRegion, more, 0, 2, pair);
    jboolean *bits = J(GetBooleanArrayElements, flags, NULL);
    bits[1] = J(IsInstanceOf, J(NewShortArray, 1), J(FindClass, "[S"));
    J(ReleaseBooleanArrayElements, flags, bits, 0);
}

NATIVE(jlong, sumWhilePinned, jbyteArray array) {
    jlong sum = 0, length = J(GetArrayLength, array);
    jbyte *bytes = J(GetPrimitiveArrayCritical, array, NULL);
    usleep(1000);
    for (int i = 0; i < length; i++) sum += bytes[i];
    bytes[length - 1] = 7;
    J(ReleasePrimitiveArrayCritical, array, bytes, 0);
    return sum;
}

NATIVE(jobject, buffer, jobject direct, jobject heap) {
    char *start = J(GetDirectBufferAddress, direct);
    start[0] = J(GetDirectBufferAddress, heap) ? 0 : J(GetDirectBufferCapacity, heap);
    return J(NewDirectByteBuffer, start + 2, J(GetDirectBufferCapacity, direct) - 2);
}

NATIVE(jobject, fail, jint how) {
    jint values[4];
    jclass string = J(FindClass, "java/lang/String");
    JNINativeMethod plain = {"name", TO_STRING, twice};
    switch (how) {
    case 0: J(ThrowNew, J(FindClass, "java/io/IOException"), "d\xc3\xa9j\xc3\xa0"); break;
    case 1: J(FindClass, "no/Such"); break;
    case 2: J(GetIntArrayRegion, J(NewIntArray, 3), 1, 3, values); break;
    case 3: J(GetObjectArrayElement, J(NewObjectArray, 1, string, NULL), 1); break;
    case 4: J(SetObjectArrayElement, J(NewObjectArray, 1, string, NULL), 0, cls); break;
    case 5: J(AllocObject, J(FindClass, "java/util/List")); break;
    case 6: J(RegisterNatives, cls, &plain, 1); break;
    case 7: J(GetMethodID, cls, "deeper", "(I)I"); break;
    case 8: J(GetFieldID, cls, "i", "J"); break;
    case 9: J(MonitorExit, cls); break;
    case 10: J(NewLongArray, -1); break;
    case 11: J(GetStringRegion, J(NewStringUTF, "ab"), 1, 2, (jchar *) values); break;
    }
    return cls;
}

NATIVE(jstring, catchAndRethrow, jobject action) {
    J(CallVoidMethod, action, J(GetMethodID, J(FindClass, "java/lang/Runnable"), "run", "()V"));
    jthrowable thrown = J(ExceptionCheck) ? J(ExceptionOccurred) : NULL;
    J(ExceptionClear);
    if (thrown && !J(ExceptionCheck)) J(Throw, thrown);
    return NULL;
}

static jintArray ints(JNIEnv *env, jint *values, int count) {
    jintArray array = J(NewIntArray, count);
    J(SetIntArrayRegion, array, 0, count, values);
    return array;
}

NATIVE(jintArray, references, jobject object) {
    jobject global = J(NewGlobalRef, object), weak = J(NewWeakGlobalRef, object), local = J(NewLocalRef, weak);
    jint found[] = {J(GetObjectRefType, local), J(GetObjectRefType, global), J(GetObjectRefType, weak),
                    J(IsSameObject, global, local), J(NewGlobalRef, NULL) == NULL};
    J(DeleteGlobalRef, global);
    J(DeleteWeakGlobalRef, weak);
    return ints(env, found, 5);
}

/* More references than there is room for at once. The result is in a frame that is never popped. */
NATIVE(jobject, churn) {
    jobject kept = J(NewStringUTF, "kept");
    for (int i = 0; i < 9000000; i++) J(DeleteLocalRef, J(NewLocalRef, kept));
    for (int i = 0; i < 1000; i++) {
        J(PushLocalFrame, 4);
        J(NewByteArray, 100000);
        kept = J(PopLocalFrame, J(NewLocalRef, kept));
    }
    J(PushLocalFrame, 1);
    return J(NewLocalRef, kept);
}

static jweak watched;
NATIVE(void, watch, jobject object) { watched = J(NewWeakGlobalRef, object); }
NATIVE(jboolean, isCollected) { return J(IsSameObject, watched, NULL); }

struct job { jobject action, group; jboolean daemon; jint statuses[5]; };

static void *work(void *argument) {
    struct job *job = argument;
    JNIEnv *env;
    JavaVMAttachArgs naming = {JNI_VERSION_1_8, "from C", job->group};
    job->statuses[0] = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    job->statuses[1] = (job->daemon ? (*vm)->AttachCurrentThreadAsDaemon : (*vm)->AttachCurrentThread)(vm, (void **) &env, &naming);
    job->statuses[2] = J(FindClass, "Natives") != NULL;
    J(CallVoidMethod, job->action, J(GetMethodID, J(GetObjectClass, job->action), "run", "()V"));
    job->statuses[3] = (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(jintArray, fromNewThread, jobject action, jobject group, jboolean daemon) {
    struct job job = {J(NewGlobalRef, action), J(NewGlobalRef, group), daemon};
    pthread_t thread;
    pthread_create(&thread, NULL, work, &job);
    pthread_join(thread, NULL);
    J(DeleteGlobalRef, job.action);
    job.statuses[4] = (*vm)->DetachCurrentThread(vm);
    return ints(env, job.statuses, 5);
}

NATIVE(jclass, define, jobject loader, jbyteArray array) {
    jbyte *bytes = J(GetByteArrayElements, array, NULL);
    jclass defined = J(DefineClass, "Natives$Derived", loader, bytes, J(GetArrayLength, array));
    J(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
    return defined;
}

NATIVE(jint, recurse, jint depth) {
    return J(CallStaticIntMethod, cls, J(GetStaticMethodID, cls, "deeper", "(I)I"), depth) + 1;
}
