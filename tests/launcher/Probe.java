/** Shows the effect of an option. The first argument says which. */
public class Probe {
    public static void main(String[] args) {
        switch (args[0]) {
            case "property" -> System.out.println(System.getProperty(args[1]));
            case "assert" -> {
                assert false : "on";
            }
            case "allocate" -> {
                byte[][] blocks = new byte[Integer.parseInt(args[1]) * 16][1 << 16];
                System.out.println(blocks.length > 0 ? "allocated" : "nothing");
            }
            case "recurse" -> System.out.println(depth(Integer.parseInt(args[1])));
            case "exit" -> System.exit(Integer.parseInt(args[1]));
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    static int depth(int n) {
        return n == 0 ? 0 : 1 + depth(n - 1);
    }
}

class NoMain {}
