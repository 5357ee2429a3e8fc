import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Grants the user "guest" one ACL for each input line "OPERATION RESOURCE_TYPE PATTERN_TYPE NAME", and echoes the line. */
public class AclAdmin {
  public static void main(String[] args) throws Exception {
    var login = "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"owner\" password=\"%s\";";
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", args[0],
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "SCRAM-SHA-256",
        "sasl.jaas.config", login.formatted(args[1]));
    try (var admin = Admin.create(settings); var input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = input.readLine()) != null; ) {
        var fields = line.split(" ");
        var binding = new AclBinding(
            new ResourcePattern(ResourceType.valueOf(fields[1]), fields[3], PatternType.valueOf(fields[2])),
            new AccessControlEntry("User:guest", "*", AclOperation.valueOf(fields[0]), AclPermissionType.ALLOW));
        admin.createAcls(List.of(binding)).all().get();
        // The broker applies an ACL after the controller has acknowledged it.
        while (admin.describeAcls(binding.toFilter()).values().get().isEmpty()) Thread.sleep(10);
        System.out.println(line);
      }
    }
  }
}
