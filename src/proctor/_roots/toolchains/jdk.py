"""This machine's JDK, and an archive of its compiler's classes from which that starts sooner."""

import os
import re
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.errors import SetupError
from proctor._roots.toolchains.toolchain import Toolchain, ask, locate

JVM = ("-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8", "-Xss64m")
# Tuned for a compiler, and a program, that end within a second.
JAVAC = (
    *("-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=3", "-Xmn128m"),
    *("com.sun.tools.javac.Main", "-proc:none", "-XDstringConcat=inline"),
)
_JAVATUPLES = "/usr/share/java/javatuples.jar"
# It makes the compiler load the classes that usual programs need.
_WARM_UP = """\
import java.util.*;
import java.util.stream.*;
class Main {
    enum Kind { ONE }
    public static void main(String[] args) throws Exception {
        Map<String, List<Long>> all = new HashMap<>();
        for (String word : args) all.computeIfAbsent(word + 1, key -> new ArrayList<>()).add(1L);
        switch (Kind.ONE) { case ONE: break; }
        assert all.keySet().stream().map(String::trim).collect(Collectors.toList()).isEmpty();
    }
}
"""


def java_toolchain() -> Toolchain:
    settings = ask(locate("java"), "-XshowSettings:properties", "-version")
    found = dict(re.findall(r"^ +java\.(home|version) = (.*)", settings, re.MULTILINE))
    home = Path(found["home"])
    java = home / "bin" / "java"
    if not java.with_name("javac").exists():
        raise SetupError(f"{home} has no compiler")
    listed = (*os.environ.get("CLASSPATH", "").split(os.pathsep), _JAVATUPLES)
    jars = [Path(j).resolve() for j in listed if j.endswith(".jar") and Path(j).is_file()]
    cache = cached("java", (found, JAVAC), lambda folder: _archive_compiler(java, folder))
    # Debian keeps the configuration in /etc.
    configuration = (home / "conf" / "net.properties").resolve().parent
    return Toolchain(
        f"java {found['version']}",
        {"java": java},
        (cache, configuration, *jars),
        {"CLASSPATH": os.pathsep.join([".", *map(str, jars)])},
        (f"-XX:SharedArchiveFile={cache / 'javac.jsa'}",),
    )


def _archive_compiler(java: Path, folder: Path) -> None:
    (folder / "Main.java").write_text(_WARM_UP)
    any_jar = ("-cp", java.parents[1] / "lib" / "jrt-fs.jar")
    ask(java, *JVM, "-XX:DumpLoadedClassList=classes", *JAVAC, *any_jar, "Main.java", cwd=folder)
    archive = ("-XX:SharedClassListFile=classes", "-XX:SharedArchiveFile=javac.jsa")
    ask(java, *JVM, "-Xshare:dump", *archive, env={"CLASSPATH": ""}, cwd=folder)
