import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Maps, sorting, regular expressions, virtual calls, recursion and the clock. */
public class Busy {
    interface Shape {
        double area();
    }

    record Circle(double size) implements Shape {
        public double area() { return size * size * Math.PI; }
    }

    record Square(double size) implements Shape {
        public double area() { return size * size; }
    }

    record Triangle(double size) implements Shape {
        public double area() { return size * size / 2; }
    }

    static volatile Object sink;

    static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

    static void work() {
        Map<String, Integer> counts = new HashMap<>();
        List<Shape> shapes = new ArrayList<>();
        for (int i = 0; i < 20000; i++) {
            counts.merge("k" + i % 5000, 1, Integer::sum);
            shapes.add(i % 3 == 0 ? new Circle(i) : i % 3 == 1 ? new Square(i) : new Triangle(i));
        }
        sink = counts.keySet().stream().sorted().filter(key -> key.matches("k1.*"))
            .collect(Collectors.joining(","));
        double total = fib(25);
        for (Shape shape : shapes) total += shape.area() + System.nanoTime();
        sink = total;
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 1500; i++) work();
        System.out.println("ready");
        for (;;) work();
    }
}
