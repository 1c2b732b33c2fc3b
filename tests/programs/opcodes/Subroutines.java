package opcodes;

import static support.Report.*;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.HexFormat;
import support.Loader;

/** Opcodes that javac does not write, in class files old enough to need no stack maps. */
public class Subroutines {
    /** A class Old whose method `static int run()` has this code. */
    static byte[] classWith(byte[] code) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.write(HexFormat.of().parseHex("cafebabe" + "00000031" + "0008"));
        for (String text : new String[] {"Old", "java/lang/Object", "run", "()I", "Code"}) {
            out.write(1);
            out.writeUTF(text);
        }
        // Two class constants; the class's header; the method's, up to its Code attribute.
        out.write(HexFormat.of().parseHex("070001070002" + "00210006000700000000" + "000100090003000400010005"));
        out.writeInt(12 + code.length);
        out.writeShort(8);
        out.writeShort(300);
        out.writeInt(code.length);
        out.write(code);
        // No handlers, and no more attributes of the code or the class.
        out.write(new byte[6]);
        return bytes.toByteArray();
    }

    static void run(String label, String code) throws Exception {
        byte[] classFile = classWith(HexFormat.of().parseHex(code.replace(" ", "")));
        show(label, new Loader().define("Old", classFile).getMethod("run").invoke(null));
    }

    public static void main(String[] args) throws Exception {
        run("1 5 nop swap isub", "04 08 00 5f 64 ac");
        run("1 2 3 dup2_x1 pop2 imul isub", "04 05 06 5d 58 68 64 ac");
        run("1 2 3 4 dup2_x2 pop2 isub imul isub", "04 05 06 07 5e 58 64 68 64 ac");
        run("goto_w over a return", "c800000007 03 ac 08 ac");
        run("5 in local 299, plus 1000", "08 c436012b c484012b03e8 c415012b ac");
        run("jsr and jsr_w to a subroutine that adds 7", "03 3b a8000a c900000007 1a ac 4c 840007 a901");
    }
}
