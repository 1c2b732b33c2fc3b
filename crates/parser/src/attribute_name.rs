//! The attributes that the VM knows, and the class-file version that introduced each (JVMS table 4.7-B).

macro_rules! attribute_names {
    ($($since:literal: $($name:ident),+;)+) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub(crate) enum AttributeName {
            $($($name,)+)+
        }

        impl AttributeName {
            /// The attribute that `name` means, and the first major version in which it does.
            #[inline(always)]
            #[expect(non_upper_case_globals, reason = "each constant is named after its attribute")]
            pub(crate) fn lookup(name: &[u8]) -> Option<(Self, u16)> {
                $($(const $name: &[u8] = stringify!($name).as_bytes();)+)+
                match name {
                    $($($name => Some((Self::$name, $since)),)+)+
                    _ => None,
                }
            }
        }
    };
}

attribute_names! {
    45: Code, LineNumberTable, LocalVariableTable, Exceptions, ConstantValue, SourceFile, InnerClasses;
    // HotSpot honours the last two in any version, although they came later.
    45: Synthetic, Deprecated, SourceDebugExtension, MethodParameters;
    49: Signature, EnclosingMethod, LocalVariableTypeTable, AnnotationDefault;
    49: RuntimeVisibleAnnotations, RuntimeVisibleParameterAnnotations, RuntimeVisibleTypeAnnotations;
    49: RuntimeInvisibleAnnotations, RuntimeInvisibleParameterAnnotations, RuntimeInvisibleTypeAnnotations;
    50: StackMapTable;
    51: BootstrapMethods;
    55: NestHost, NestMembers;
    60: Record;
    61: PermittedSubclasses;
}
