/** A Java program whose call chains are known, as long as none of its methods is inlined. */
public class Chains {
    interface Step {
        int take(int number);
    }

    // With three classes, calls go through a dispatch stub, which has no frame.
    static class A implements Step {
        public int take(int number) { return number + 1; }
    }

    static class B implements Step {
        public int take(int number) { return leaf(number) + 2; }
    }

    static class C implements Step {
        public int take(int number) { return number + (int) System.nanoTime(); }
    }

    static final Step[] STEPS = {new A(), new B(), new C()};
    static volatile int sink;

    static int leaf(int number) { return number * 31; }

    static void inner(int number) {
        for (Step step : STEPS) sink = step.take(number);
    }

    static void park() throws InterruptedException {
        for (StackTraceElement frame : new Throwable().getStackTrace())
            System.out.println("frame " + frame.getClassName() + "." + frame.getMethodName());
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }

    static void outer(boolean parks) throws InterruptedException {
        for (int i = 0; i < 100; i++) inner(i);
        if (parks) park();
    }

    /** With an argument it parks once it has warmed up. Without, it goes on. */
    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 20000; i++) outer(false);
        outer(arguments.length > 0);
        System.out.println("ready");
        for (;;) outer(false);
    }
}
