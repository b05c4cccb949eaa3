import java.io.*;
import java.nio.file.Paths;
import java.util.*;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.*;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs JUnit, and reports each test method as it ends. Arguments: report, classes, selectors. */
public class ProctorLauncher implements TestExecutionListener {
    private static final int FRAMES = 4;
    private final String token;
    private final PrintStream report;
    private final PrintStream out = System.out;
    private TestPlan plan;
    private boolean failed;

    private ProctorLauncher(String file) throws IOException {
        token = new Scanner(System.in).next();
        report = new PrintStream(new FileOutputStream(file), true, "UTF-8");
    }

    public static void main(String[] arguments) throws IOException {
        ProctorLauncher listener = new ProctorLauncher(arguments[0]);
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String name : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            selectors.add(name.contains("#")
                ? DiscoverySelectors.selectMethod(name) : DiscoverySelectors.selectClass(name));
        }
        if (selectors.isEmpty()) {
            selectors.addAll(DiscoverySelectors.selectClasspathRoots(
                Collections.singleton(Paths.get(arguments[1]))));
        }
        LauncherFactory.create().execute(
            LauncherDiscoveryRequestBuilder.request().selectors(selectors).build(), listener);
        listener.say("finished", "", "");
        System.exit(listener.failed ? 1 : 0);
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
        plan.getRoots().forEach(root -> sayOfAll("collected", root, ""));
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        sayOfAll("skipped", test, reason);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String why = result.getThrowable().map(String::valueOf).orElse("");
        if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
            sayOfAll("skipped", test, why);
        } else if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            failed = true;
            sayOfAll("failed", test, why);
            out.println(test.getDisplayName() + " FAILED\n    " + why);
            result.getThrowable().ifPresent(error -> Arrays.stream(error.getStackTrace())
                .filter(frame -> !frame.getClassName().matches("(org\\.(junit|assertj)|java|jdk)\\..*"))
                .filter(frame -> !frame.getClassName().equals(getClass().getName()))
                .limit(FRAMES).forEach(frame -> out.println("        at " + frame)));
        } else {
            name(test).ifPresent(name -> say(test.isTest() ? "passed" : "split", name, ""));
        }
    }

    private Optional<String> name(TestIdentifier test) {
        Optional<String> outer = plan.getParent(test).flatMap(this::name);
        if (outer.isPresent()) {
            // A case's id ends with its number, as in `invocation:#2]`.
            return Optional.of(outer.get() + "[" + test.getUniqueId().replaceAll(".*[#:]", ""));
        }
        TestSource source = test.getSource().orElse(null);
        if (source instanceof MethodSource) {
            MethodSource method = (MethodSource) source;
            // JUnit 4 runs each case as a method of its own.
            String shown = test.getLegacyReportingName().replaceAll("^[^\\[(]*(\\[.*\\])?.*$", "$1");
            return Optional.of(method.getClassName() + "." + method.getMethodName() + shown);
        }
        return test.isTest() ? Optional.of(test.getLegacyReportingName()) : Optional.empty();
    }

    private void sayOfAll(String event, TestIdentifier test, String message) {
        name(test).ifPresent(name -> say(event, name, message));
        plan.getChildren(test).forEach(child -> sayOfAll(event, child, message));
    }

    private void say(String event, String name, String message) {
        report.println(token + " [" + json(event) + "," + json(name) + "," + json(message) + "]");
    }

    private static String json(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        String.valueOf(text).chars().limit(2000).forEach(c -> quoted.append(
            c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", c) : String.valueOf((char) c)));
        return quoted + "\"";
    }
}
