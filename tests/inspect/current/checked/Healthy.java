package checked;

public class Healthy {
    public static void main(String[] args) {
        System.out.println(lib.Text.trim(" fine "));
    }
}
