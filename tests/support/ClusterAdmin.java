import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** The admin requests that the Node.js client lacks. It responds to each input line with one line of JSON. */
public class ClusterAdmin {
  static List<Integer> getNodeIds(List<Node> nodes) {
    return nodes.stream().map(Node::id).toList();
  }

  static Object listPartitions(Admin admin) throws Exception {
    var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
    return admin.describeTopics(names).allTopicNames().get().values().stream()
        .flatMap(topic -> topic.partitions().stream().map(info -> Map.of(
            "topic", topic.name(),
            "partition", info.partition(),
            "leader", info.leader() == null ? -1 : info.leader().id(),
            "replicas", getNodeIds(info.replicas()),
            "inSync", getNodeIds(info.isr()))))
        .toList();
  }

  static Object reassign(Admin admin, String topic, String partition, String replicas) throws Exception {
    var target = new NewPartitionReassignment(Arrays.stream(replicas.split(",")).map(Integer::valueOf).toList());
    var request = Map.of(new TopicPartition(topic, Integer.parseInt(partition)), Optional.of(target));
    admin.alterPartitionReassignments(request).all().get();
    return true;
  }

  static Object handleRequest(Admin admin, String[] arguments) throws Exception {
    return switch (arguments[0]) {
      case "partitions" -> listPartitions(admin);
      case "reassign" -> reassign(admin, arguments[1], arguments[2], arguments[3]);
      case "elect" -> admin.electLeaders(ElectionType.PREFERRED, null).partitions().get().size();
      case "controller" -> admin.describeMetadataQuorum().quorumInfo().get().leaderId();
      case "members" -> admin.describeConsumerGroups(List.of(arguments[1])).all().get().get(arguments[1]).members().stream()
          .map(MemberDescription::consumerId).toList();
      case "transactions" -> admin.listTransactions(new ListTransactionsOptions()
          .filterStates(List.of(TransactionState.ONGOING)).filterOnDuration(Long.parseLong(arguments[1]))).all().get().size();
      default -> throw new IllegalArgumentException(arguments[0]);
    };
  }

  public static void main(String[] args) throws Exception {
    var json = new ObjectMapper();
    var input = new BufferedReader(new InputStreamReader(System.in));
    Map<String, Object> settings =
        Map.of("bootstrap.servers", args[0], "request.timeout.ms", 5000, "default.api.timeout.ms", 10000);
    try (var admin = Admin.create(settings)) {
      for (String line; (line = input.readLine()) != null; ) {
        try {
          System.out.println(json.writeValueAsString(Map.of("result", handleRequest(admin, line.split(" ")))));
        } catch (Exception error) {
          System.out.println(json.writeValueAsString(Map.of("error", error.toString())));
        }
      }
    }
  }
}
