package support;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Writes class files that javac would refuse to. Nothing is checked, and there are no stack maps, so code cannot branch,
 * and handlers need a version below 50.
 * A member of another class is named as in "p/A.field:I" or "p/A.method:()V", after a "!" if that is an interface.
 */
public class ClassBuilder {
    public static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, FINAL = 0x10, SYNCHRONIZED = 0x20,
            NATIVE = 0x100, INTERFACE = 0x200, ABSTRACT = 0x400;
    public static final String OBJECT = "java/lang/Object";

    public final String name;
    private final int flags;
    private final String[] supertypes;
    private final List<byte[]> constants = new ArrayList<>(), fields = new ArrayList<>(), methods = new ArrayList<>(),
            attributes = new ArrayList<>(), bootstraps = new ArrayList<>();
    private int version = 61;

    /** The first supertype is the superclass. A class gets a public constructor. */
    public ClassBuilder(int flags, String name, String... supertypes) {
        this.flags = flags;
        this.name = name;
        this.supertypes = supertypes.length == 0 ? new String[] {OBJECT} : supertypes;
        if ((flags & INTERFACE) == 0) {
            method(PUBLIC, "<init>:()V", "aload_0", "invokespecial " + this.supertypes[0] + ".<init>:()V", "return");
        }
    }

    public static ClassBuilder aClass(String name, String... supertypes) {
        return new ClassBuilder(PUBLIC, name, supertypes);
    }

    public static ClassBuilder anInterface(String name, String... superinterfaces) {
        List<String> supertypes = new ArrayList<>(List.of(superinterfaces));
        supertypes.add(0, OBJECT);
        return new ClassBuilder(PUBLIC | INTERFACE | ABSTRACT, name, supertypes.toArray(new String[0]));
    }

    public ClassBuilder version(int major) {
        version = major;
        return this;
    }

    public ClassBuilder field(int flags, String signature) {
        fields.add(join(flags, utf8(signature.split(":")[0]), utf8(signature.split(":")[1]), 0));
        return this;
    }

    /** Among the instructions, "name:" is a label, and a later "catch start end handler type" a handler, of "any" type or one. */
    public ClassBuilder method(int flags, String signature, String... instructions) {
        byte[] code = {};
        Map<String, Integer> labels = new HashMap<>();
        List<byte[]> handlers = new ArrayList<>();
        for (String text : instructions) {
            String[] words = text.split(" ");
            if (text.matches("\\w+:")) {
                labels.put(text.replace(":", ""), code.length);
            } else if (words[0].equals("catch")) {
                int type = words[4].equals("any") ? 0 : type(words[4]);
                handlers.add(join(labels.get(words[1]), labels.get(words[2]), labels.get(words[3]), type));
            } else {
                code = join(code, instruction(text));
            }
        }
        byte[] body = code.length == 0 ? join(0) : join(1, attribute("Code", join(4, 4, 0, code.length, code, table(handlers), 0)));
        methods.add(join(flags, utf8(signature.split(":")[0]), utf8(signature.split(":")[1]), body));
        return this;
    }

    /** Adds a method `m` that returns this class's name. */
    public ClassBuilder withM(int flags) {
        String[] code = (flags & (ABSTRACT | NATIVE)) != 0 ? new String[0] : new String[] {"ldc '" + name, "areturn"};
        return method(flags, "m:()Ljava/lang/Object;", code);
    }

    /** Adds NestHost, NestMembers or PermittedSubclasses. */
    public ClassBuilder listing(String attribute, String... classes) {
        byte[] indices = join(List.of(classes).stream().map(this::type).toArray());
        attributes.add(attribute(attribute, attribute.equals("NestHost") ? indices : join(classes.length, indices)));
        return this;
    }

    /** Adds any attribute. A part is a number of two bytes, a 'text, or the name of a class. */
    public ClassBuilder with(String attribute, Object... parts) {
        Function<Object, Object> index = it -> it instanceof String text ? text.startsWith("'") ? utf8(text.substring(1)) : type(text) : it;
        attributes.add(attribute(attribute, join(List.of(parts).stream().map(index).toArray())));
        return this;
    }

    public byte[] build() {
        List<byte[]> interfaces = List.of(supertypes).stream().skip(1).map(it -> join(type(it))).toList();
        List<byte[]> all = new ArrayList<>(attributes);
        if (!bootstraps.isEmpty()) {
            all.add(attribute("BootstrapMethods", table(bootstraps)));
        }
        byte[] rest = join(flags, type(name), type(supertypes[0]), table(interfaces), table(fields), table(methods), table(all));
        return join(0xCAFE, 0xBABE, 0, version, constants.size() + 1, join(constants.toArray()), rest);
    }

    private static final String OPCODES = "aconst_null=01 iconst_1=04 ldc=13 aload_0=2a aload_1=2b pop=57 dup=59 areturn=b0 "
            + "return=b1 getstatic=b2 putstatic=b3 getfield=b4 putfield=b5 invokevirtual=b6 invokespecial=b7 invokestatic=b8 "
            + "invokeinterface=b9 invokedynamic=ba new=bb anewarray=bd athrow=bf checkcast=c0 instanceof=c1 "
            + "monitorenter=c2 monitorexit=c3 astore_0=4b iconst_0=03 aaload=32";

    private byte[] instruction(String text) {
        String[] words = text.split(" ", 2);
        if (words[0].equals("make")) {
            return join(instruction("new " + words[1]), instruction("dup"), instruction("invokespecial " + words[1] + ".<init>:()V"));
        }
        int at = OPCODES.indexOf('=', (" " + OPCODES).indexOf(" " + words[0] + "=")) + 1;
        byte[] opcode = HexFormat.of().parseHex(OPCODES, at, at + 2);
        return words.length == 1 ? opcode : switch (words[0]) {
            case "invokeinterface" -> join(opcode, constant(words[1]), 0x0100);
            case "invokedynamic" -> join(opcode, dynamic(18, words[1]), 0);
            default -> join(opcode, constant(words[1]));
        };
    }

    /** 'string, a class, a member, a (method)type, "handle KIND member" or "dynamic name:type bootstrap arguments...", where = is a space. */
    private int constant(String text) {
        String[] words = text.split(" ", 3);
        if (words[0].equals("handle")) {
            return add(15, new byte[] {Byte.parseByte(words[1])}, constant(words[2]));
        } else if (words[0].equals("dynamic")) {
            return dynamic(17, text.substring("dynamic ".length()));
        } else if (text.startsWith("'") || text.startsWith("(")) {
            return text.startsWith("'") ? add(8, utf8(text.substring(1))) : add(16, utf8(text));
        } else if (!text.contains(".")) {
            return type(text);
        }
        String[] parts = text.replace("!", "").split("\\.");
        return add(!text.contains("(") ? 9 : text.startsWith("!") ? 11 : 10, type(parts[0]), nameAndType(parts[1]));
    }

    private int dynamic(int tag, String text) {
        List<String> words = List.of(text.split(" "));
        List<byte[]> arguments = words.stream().skip(2).map(it -> join(constant(it.replace('=', ' ')))).toList();
        bootstraps.add(join(constant("handle 6 " + words.get(1)), table(arguments)));
        return add(tag, bootstraps.size() - 1, nameAndType(words.get(0)));
    }

    private int nameAndType(String signature) {
        return add(12, utf8(signature.split(":")[0]), utf8(signature.split(":")[1]));
    }

    private int type(String name) {
        return add(7, utf8(name));
    }

    private int utf8(String text) {
        return add(1, text.length(), text.getBytes(StandardCharsets.US_ASCII));
    }

    private int add(int tag, Object... parts) {
        byte[] entry = join(new byte[] {(byte) tag}, join(parts));
        for (int i = 0; i < constants.size(); i++) {
            if (java.util.Arrays.equals(constants.get(i), entry)) {
                return i + 1;
            }
        }
        constants.add(entry);
        return constants.size();
    }

    private byte[] attribute(String name, byte[] content) {
        return join(utf8(name), 0, content.length, content);
    }

    private static byte[] table(List<byte[]> rows) {
        return join(rows.size(), join(rows.toArray()));
    }

    /** Integers take two bytes. */
    private static byte[] join(Object... parts) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Object part : parts) {
            bytes.writeBytes(part instanceof Integer value ? new byte[] {(byte) (value >> 8), value.byteValue()} : (byte[]) part);
        }
        return bytes.toByteArray();
    }
}
