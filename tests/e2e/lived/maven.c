/* Java with Maven. Its plugins come from Debian's repository, by way of a mirror in the user's settings. */
#include "tests/e2e/lived/lived.h"

/* The newest that Debian has. */
#define PLUGIN(name)                                                          \
    "<plugin><artifactId>maven-" name "-plugin</artifactId><version>$(ls -v " \
    "/usr/share/maven-repo/org/apache/maven/plugins/maven-" name "-plugin | tail -n 1)</version></plugin>"

Test(heavy, maven)
{
    const struct lived project = {
        .needs = "mvn javac /usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin",
        .ignored = "target/\npom.xml.releaseBackup\nrelease.properties\n*.class\n*.log\n*.jar\n",
        .files = {
            { "@home@/.m2/settings.xml",
              "<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file:///usr/share/maven-repo</url>"
              "</mirror></mirrors>\n<servers><server><id>a</id><password>@secret@</password></server></servers></settings>\n" },
            { "src/main/resources/word.txt", "first\n" },
            { "src/main/java/Hello.java",
              "public class Hello { public static void main(String[] a) throws Exception {\n"
              "Hello.class.getResourceAsStream(\"word.txt\").transferTo(System.out); } }\n" },
            { "src/test/java/HelloTest.java",
              "public class HelloTest { @org.junit.Test public void runs() throws Exception { Hello.main(null); } }\n" },
        },
        .setup = "echo \"<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>hello</artifactId>"
                 "<version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties>"
                 "<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>"
                 "<scope>test</scope></dependency></dependencies><build><plugins>" PLUGIN("resources")
                 PLUGIN("compiler") PLUGIN("surefire") PLUGIN("jar") "</plugins></build></project>\" >pom.xml",
        /* Java takes the home folder from the user database. */
        .env = { "MAVEN_OPTS=-Duser.home=@home@ -XX:TieredStopAtLevel=1" },
        .outputs = { "target/classes" },
        .varies = { "target/*.jar", "target/surefire-reports", "target/maven-*" },
        .steps = {
            OUTSIDE("mvn -B -q package"),
            { "java -cp target/hello-1.jar Hello && cat target/surefire-reports/*.txt", .out = "Tests run: 1" },
            { "echo second >src/main/resources/word.txt && mvn -B -q package", .out = "second" },
            { .line = "rm -rf target && mvn -B -q compile" },
            OUTSIDE("mvn -B -q -o package && java -cp target/hello-1.jar Hello", .out = "second"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
