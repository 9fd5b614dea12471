import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

public class Get {
    public static void main(String[] urls) throws Exception {
        HttpClient client = HttpClient.newHttpClient();

        for (String url : urls) {
            HttpRequest request =
                HttpRequest.newBuilder(URI.create(url)).header("Authorization", "Bearer " + System.getenv("TOKEN")).build();

            System.out.print(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
