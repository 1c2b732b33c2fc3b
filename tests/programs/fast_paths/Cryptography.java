package fast_paths;

import static support.Check.*;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Digests and ciphers of seeded data. The run without fast paths must print the same, from the JDK's bytecode. */
// gc-stress: 2000
public class Cryptography {
    static final Random RANDOM = new Random(4);

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static void digest(String algorithm) throws Exception {
        MessageDigest digest = MessageDigest.getInstance(algorithm);
        for (int round = 0; round < 12; round++) {
            digest.update(digest.digest());
            digest.update(bytes(500), RANDOM.nextInt(9), RANDOM.nextInt(490));
        }
        System.out.println(algorithm + ": " + HexFormat.of().formatHex(digest.digest(), 0, 16));
    }

    static void checksum() {
        byte[] data = bytes(RANDOM.nextInt(300) + 5);
        int expected = -1;
        for (int bit = 3 * 8; bit < data.length * 8; bit++) {
            expected = expected >>> 1 ^ -((expected ^ data[bit / 8] >> bit % 8) & 1) & 0x82F63B78;
        }
        CRC32C checksum = new CRC32C();
        int middle = 3 + RANDOM.nextInt(data.length - 3);
        checksum.update(data, 3, middle - 3);
        checksum.update(ByteBuffer.allocateDirect(data.length).put(data).position(middle));
        same("CRC-32C", ~expected, (int) checksum.getValue());
    }

    static void cipher(String transformation, int keyLength, AlgorithmParameterSpec parameters) throws Exception {
        SecretKeySpec key = new SecretKeySpec(bytes(keyLength), transformation.split("[/-]")[0]);
        Cipher encrypter = Cipher.getInstance(transformation), decrypter = Cipher.getInstance(transformation);
        encrypter.init(Cipher.ENCRYPT_MODE, key, parameters);
        decrypter.init(Cipher.DECRYPT_MODE, key, parameters);
        byte[] plain = bytes(700);
        ByteArrayOutputStream pieces = new ByteArrayOutputStream();
        for (int start = 0, count; start < plain.length; start += count) {
            count = Math.min(1 + RANDOM.nextInt(150), plain.length - start);
            pieces.writeBytes(encrypter.update(plain, start, count));
        }
        pieces.writeBytes(encrypter.doFinal());
        byte[] buffer = pieces.toByteArray();
        System.out.println(transformation + " " + keyLength + ": " + Arrays.hashCode(buffer));
        same("decrypted in place", plain, Arrays.copyOf(buffer, decrypter.doFinal(buffer, 0, buffer.length, buffer, 0)));
    }

    public static void main(String[] args) throws Exception {
        for (String algorithm : new String[] {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA3-256"}) {
            digest(algorithm);
        }
        for (int round = 0; round < 20; round++) {
            checksum();
        }
        byte[] lastCounter = new byte[16];
        Arrays.fill(lastCounter, (byte) -1);
        for (int keyLength = 16; keyLength <= 32; keyLength += 8) {
            cipher("AES/CBC/PKCS5Padding", keyLength, new IvParameterSpec(bytes(16)));
            cipher("AES/CTR/NoPadding", keyLength, new IvParameterSpec(keyLength == 16 ? lastCounter : bytes(16)));
            cipher("AES/GCM/NoPadding", keyLength, new GCMParameterSpec(128, bytes(keyLength / 2)));
        }
        cipher("ChaCha20", 32, new ChaCha20ParameterSpec(bytes(12), 7));
        cipher("ChaCha20-Poly1305", 32, new IvParameterSpec(bytes(12)));
        summarize();
    }
}
