package plugin;

public class Plugin implements Runnable {
    private final Object settings = new Settings();

    static class Settings {}

    @Override
    public void run() {}
}
