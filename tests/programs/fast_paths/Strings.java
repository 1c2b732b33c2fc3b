package fast_paths;

import static java.nio.charset.StandardCharsets.*;
import static support.Check.*;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Locale;
import java.util.Random;

/** Strings and builders against loops over char arrays. Alphabets are small, so that searches often succeed. */
// gc-stress: 200
public class Strings {
    static final Random RANDOM = new Random(1);
    static final String[] ALPHABETS = {"ab", "aAiI[_\0", "a\u00e9\u00c9\u00ff", "ab\u0161\u6100", "a\ud83d\ude00"};
    static final Class<IndexOutOfBoundsException> OUTSIDE = IndexOutOfBoundsException.class;

    static char[] text(int maxLength) {
        String alphabet = ALPHABETS[RANDOM.nextInt(ALPHABETS.length)];
        char[] text = new char[RANDOM.nextInt(maxLength + 1)];
        for (int i = 0; i < text.length; i++) {
            text[i] = RANDOM.nextInt(3) == 0 ? alphabet.charAt(RANDOM.nextInt(alphabet.length())) : 'a';
        }
        return text;
    }

    static int index(int length) {
        return switch (RANDOM.nextInt(20)) {
            case 0 -> Integer.MIN_VALUE;
            case 1 -> Integer.MAX_VALUE;
            default -> RANDOM.nextInt(length + 3) - 1;
        };
    }

    static char[] join(char[] first, char[] second, int start, int end) {
        char[] joined = new char[first.length + end - start];
        for (int i = 0; i < joined.length; i++) {
            joined[i] = i < first.length ? first[i] : second[i - first.length + start];
        }
        return joined;
    }

    static char fold(char c, boolean ignoresCase) {
        return ignoresCase ? Character.toLowerCase(Character.toUpperCase(c)) : c;
    }

    static boolean matches(char[] a, long start, char[] b, long from, long count, boolean ignoresCase) {
        boolean matches = start >= 0 && from >= 0 && start + count <= a.length && from + count <= b.length;
        for (int i = 0; matches && i < count; i++) {
            matches = fold(a[(int) start + i], ignoresCase) == fold(b[(int) from + i], ignoresCase);
        }
        return matches;
    }

    static int compare(char[] a, char[] b, boolean ignoresCase) {
        for (int i = 0; i < a.length && i < b.length; i++) {
            if (fold(a[i], ignoresCase) != fold(b[i], ignoresCase)) {
                return fold(a[i], ignoresCase) - fold(b[i], ignoresCase);
            }
        }
        return a.length - b.length;
    }

    static int find(char[] text, char[] wanted, int start, int step) {
        int first = step > 0 ? Math.max(0, Math.min(start, text.length)) : Math.min(start, text.length);
        for (int i = first; i >= 0 && i <= text.length; i += step) {
            if (matches(text, i, wanted, 0, wanted.length, false)) {
                return i;
            }
        }
        return -1;
    }

    /** Equal strings also have the same coder, so this checks that a result is as compact as it can be. */
    static void sameText(String label, char[] expected, String actual) {
        same(label, new Object[] {expected, true}, new Object[] {actual.toCharArray(), actual.equals(new String(expected))});
    }

    static void comparing(char[] a, char[] b, String s, String t) {
        int hash = 0, start = index(a.length), from = index(b.length), count = RANDOM.nextInt(4);
        for (char c : a) {
            hash = 31 * hash + c;
        }
        same("hashCode", hash, s.hashCode());
        same("equals", compare(a, b, false) == 0, s.equals(t) && !s.equals(a) && !s.equals(null));
        same("compareTo", compare(a, b, false), s.compareTo(t));
        same("startsWith", matches(a, start, b, 0, b.length, false), s.startsWith(t, start));
        same("regionMatches", matches(a, start, b, from, count, false), s.regionMatches(start, t, from, count));
        same("in any case", matches(a, start, b, from, count, true), s.regionMatches(true, start, t, from, count));
        if ((s + t).indexOf('\ud83d') < 0) {
            same("compareToIgnoreCase", compare(a, b, true), s.compareToIgnoreCase(t));
        }
    }

    static void searching(char[] a, char[] b, String s, String t) {
        int start = index(a.length);
        same("indexOf", find(a, b, 0, 1), s.indexOf(t));
        same("indexOf", find(a, b, start, 1), s.indexOf(t, start));
        same("indexOf", find(a, b, start, 1), new StringBuilder(s).indexOf(t, start));
        for (int c : new int[] {'b', 0xE9, 0x161, 0x1F600}) {
            same("indexOf char", find(a, Character.toChars(c), 0, 1), s.indexOf(c));
            same("indexOf char", find(a, Character.toChars(c), start, 1), s.indexOf(c, start));
            same("lastIndexOf char", find(a, Character.toChars(c), start, -1), s.lastIndexOf(c, start));
        }
    }

    static void deriving(char[] a, char[] b, String s, String t) {
        int start = index(a.length), end = index(a.length);
        if (0 <= start && start <= end && end <= a.length) {
            sameText("substring", join(new char[0], a, start, end), s.substring(start, end));
            char[] characters = join(b, new char[end - start], 0, end - start);
            s.getChars(start, end, characters, b.length);
            same("getChars", join(b, a, start, end), characters);
            sameText("append", join(b, a, start, end), new StringBuilder(t).append(s, start, end).toString());
            sameText("append", join(b, a, start, end), new StringBuffer(t).append(a, start, end - start).toString());
        } else {
            same("substring refused", OUTSIDE, outcome(OUTSIDE, () -> s.substring(start, end)));
            same("append refused", OUTSIDE, outcome(OUTSIDE, () -> new StringBuilder().append(s, start, end)));
        }
        StringBuilder builder = new StringBuilder(RANDOM.nextInt(40)).append(s);
        for (char c : b) {
            builder.append(c);
        }
        sameText("append", join(a, b, 0, b.length), builder.toString());
        sameText("concat", join(a, b, 0, b.length), s.concat(t));

        char[] replaced = a.clone(), lower = a.clone(), upper = a.clone();
        char replacement = "a\u00e9\u0161".charAt(RANDOM.nextInt(3));
        for (int i = 0; i < a.length; i++) {
            replaced[i] = a[i] == 'b' ? replacement : a[i];
            lower[i] = Character.toLowerCase(a[i]);
            upper[i] = Character.toUpperCase(a[i]);
        }
        sameText("replace", replaced, s.replace('b', replacement));
        sameText("case", lower, s.toLowerCase(Locale.ROOT));
        sameText("case", upper, s.toUpperCase(Locale.ENGLISH));
        same("unchanged is identical", compare(a, replaced, false) == 0, s == s.replace('b', replacement));
    }

    static byte[] encode(String text, int limit, boolean isUtf8) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int i = 0, c; i < text.length(); i += Character.charCount(c)) {
            c = text.codePointAt(i);
            int point = c > limit || c >= 0xD800 && c < 0xE000 ? '?' : c;
            int more = !isUtf8 || point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
            bytes.write(more == 0 ? point : 0xFF80 >> more | point >> 6 * more);
            while (more-- > 0) {
                bytes.write(0x80 | point >> 6 * more & 0x3F);
            }
        }
        return bytes.toByteArray();
    }

    static void coding(char[] a, String s, Charset charset, int limit) {
        byte[] expected = encode(s, limit, charset == UTF_8);
        same(charset + " encoded", expected, s.getBytes(charset));
        same(charset + " encoded", ByteBuffer.wrap(expected), charset.encode(CharBuffer.wrap(a)));
        same(charset + " decoded", expected, encode(new String(expected, charset), limit, charset == UTF_8));
    }

    public static void main(String[] args) {
        for (int round = 0; round < 600; round++) {
            char[] a = text(round % 2 == 0 ? 5 : 70), b = round % 7 == 0 ? a.clone() : text(round % 5 == 0 ? 40 : 3);
            String s = new String(a), t = new String(b);
            comparing(a, b, s, t);
            searching(a, b, s, t);
            deriving(a, b, s, t);
            coding(a, s, UTF_8, Character.MAX_CODE_POINT);
            coding(a, s, ISO_8859_1, 0xFF);
            coding(a, s, US_ASCII, 0x7F);
        }
        same("Turkish case", "\u0130\u0131", "i".toUpperCase(Locale.forLanguageTag("tr")) + "I".toLowerCase(Locale.forLanguageTag("az")));
        same("malformed", "\u0161\ufffda", new String(new byte[] {-59, -95, -30, 'a'}, UTF_8));
        same("null", "null", new StringBuilder().append((String) null).toString());
        summarize();
    }
}
