/* The other half of Crossings.java. */
#include <jni.h>

JNIEXPORT jint Java_Crossings_add(JNIEnv *env, jclass cls, jint a, jint b) { return a + b; }

JNIEXPORT jboolean Java_Crossings_compare(JNIEnv *env, jobject this, jobject a, jobject b, jobject c) { return a == b; }

JNIEXPORT void Java_Crossings_callBack(JNIEnv *env, jobject this, jint count) {
    jmethodID next = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, this), "next", "(ILjava/lang/Object;)I");
    while (count--) (*env)->CallIntMethod(env, this, next, count, this);
}

JNIEXPORT void Java_Crossings_bumpField(JNIEnv *env, jobject this, jint count) {
    jfieldID field = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, this), "field", "I");
    while (count--) (*env)->SetIntField(env, this, field, (*env)->GetIntField(env, this, field) + 1);
}

JNIEXPORT void Java_Crossings_copyString(JNIEnv *env, jclass cls, jstring text, jint count) {
    while (count--) {
        const char *bytes = (*env)->GetStringUTFChars(env, text, NULL);
        (*env)->DeleteLocalRef(env, (*env)->NewStringUTF(env, bytes));
        (*env)->ReleaseStringUTFChars(env, text, bytes);
    }
}
