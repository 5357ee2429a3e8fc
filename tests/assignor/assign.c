// Runs librdkafka's cooperative-sticky assignor once. It connects to no broker.
// Input: the topic count and each topic's name and partition count; then the member count and, for each member, its
// topic count and topics, and its owned partition count and pairs of topic and partition.
// Output: one line of member index, topic and partition for each assigned partition.
#include "rdkafka_int.h"
#include "rdkafka_assignor.h"

extern typeof(*((rd_kafka_assignor_t *)nullptr)->rkas_assign_cb) rd_kafka_sticky_assignor_assign_cb;

static int read_integer(void) {
  int value;
  if (scanf("%d", &value) != 1) exit(2);
  return value;
}

static char *read_name(void) {
  char name[256];
  if (scanf("%255s", name) != 1) exit(2);
  return strdup(name);
}

int main(void) {
  char error[512];
  // The assignor reads only the client's log settings. Its size depends on the build, so allocate a generous bound.
  rd_kafka_t *client = calloc(1, 1 << 20);

  const int topic_count = read_integer();
  rd_kafka_metadata_topic_t *topics = calloc(topic_count, sizeof *topics);
  for (int index = 0; index < topic_count; index++) {
    topics[index].topic = read_name();
    topics[index].partition_cnt = read_integer();
  }

  const int member_count = read_integer();
  rd_kafka_group_member_t *members = calloc(member_count, sizeof *members);
  for (int index = 0; index < member_count; index++) {
    char member_id[32];
    snprintf(member_id, sizeof member_id, "member-%d", index);
    auto member = &members[index];
    ut_init_member(member, member_id, nullptr);
    for (int remaining = read_integer(); remaining > 0; remaining--)
      rd_kafka_topic_partition_list_add(member->rkgm_subscription, read_name(), RD_KAFKA_PARTITION_UA);
    member->rkgm_owned = rd_kafka_topic_partition_list_new(0);
    for (int remaining = read_integer(); remaining > 0; remaining--) {
      const char *topic = read_name();
      rd_kafka_topic_partition_list_add(member->rkgm_owned, topic, read_integer());
    }
  }

  auto metadata = rd_kafka_metadata_new_topic_mock(topics, topic_count, -1, 0);
  rd_kafka_assignor_topic_t **eligible_topics = calloc(topic_count, sizeof *eligible_topics);
  for (int index = 0; index < topic_count; index++) {
    auto topic = eligible_topics[index] = calloc(1, sizeof **eligible_topics);
    topic->metadata = &metadata->topics[index];
    topic->metadata_internal = &rd_kafka_metadata_get_internal(metadata)->topics[index];
    rd_list_init(&topic->members, member_count, nullptr);
    for (auto member = members; member < members + member_count; member++)
      if (rd_kafka_topic_partition_list_find(member->rkgm_subscription, topics[index].topic, RD_KAFKA_PARTITION_UA))
        rd_list_add(&topic->members, member);
  }
  if (rd_kafka_sticky_assignor_assign_cb(client, nullptr, "member-0", metadata, members, member_count, eligible_topics,
                                         topic_count, error, sizeof error, nullptr)) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  for (int index = 0; index < member_count; index++) {
    const auto assignment = members[index].rkgm_assignment;
    for (int element = 0; element < assignment->cnt; element++)
      printf("%d %s %d\n", index, assignment->elems[element].topic, assignment->elems[element].partition);
  }
}
