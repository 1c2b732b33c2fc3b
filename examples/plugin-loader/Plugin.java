/** All that the application knows about a plug-in. */
public interface Plugin {
    void run();
}
