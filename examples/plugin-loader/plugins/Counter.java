/** A plug-in that counts its runs in a static field. */
public class Counter implements Plugin {
    private static int runs;

    @Override
    public void run() {
        System.out.println("Counter of the " + getClass().getClassLoader().getName() + " loader: run " + ++runs);
    }
}
