// A ROS 2 driver on Fast DDS, the middleware that ROS 2 uses by default: `ros2 DOMAIN JOINT...`.
// It echoes commands as the other peers do. It has loopback alone, and no multicast.
#include <fastcdr/Cdr.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>

#include <algorithm>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>

#include "peer.h"

using namespace eprosima::fastdds::dds;
using eprosima::fastcdr::Cdr;
using Payload = eprosima::fastrtps::rtps::SerializedPayload_t;
using Message = std::function<void(Cdr &)>;  // writes, or reads, its own fields

struct Type : TopicDataType {
  explicit Type(const char *name) { setName(name), m_typeSize = 8192, m_isGetKeyDefined = false; }
  bool serialize(void *message, Payload *payload) override {
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char *>(payload->data), payload->max_size);
    Cdr cdr(buffer, Cdr::LITTLE_ENDIANNESS, Cdr::DDS_CDR);
    (*static_cast<Message *>(message))(cdr.serialize_encapsulation());
    payload->length = cdr.getSerializedDataLength();
    return true;
  }
  bool deserialize(Payload *payload, void *message) override {
    eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char *>(payload->data), payload->length);
    Cdr cdr(buffer, Cdr::LITTLE_ENDIANNESS, Cdr::DDS_CDR);
    (*static_cast<Message *>(message))(cdr.read_encapsulation());
    return true;
  }
  std::function<uint32_t()> getSerializedSizeProvider(void *) override { return [this] { return m_typeSize; }; }
  void *createData() override { return new Message; }
  void deleteData(void *message) override { delete static_cast<Message *>(message); }
  bool getKey(void *, eprosima::fastrtps::rtps::InstanceHandle_t *, bool) override { return false; }
};

static DomainParticipant *on_loopback(int domain) {
  auto transport = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
  transport->interfaceWhiteList = {"127.0.0.1"};
  eprosima::fastrtps::rtps::Locator_t loopback;
  eprosima::fastrtps::rtps::IPLocator::setIPv4(loopback, "127.0.0.1");
  DomainParticipantQos qos;
  qos.transport().use_builtin_transports = false;
  qos.transport().user_transports = {transport};
  qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(loopback);
  qos.wire_protocol().builtin.initialPeersList.push_back(loopback);
  return DomainParticipantFactory::get_instance()->create_participant(domain, qos);
}

int main(int count, char **arguments) {
  DomainParticipant *participant = on_loopback(atoi(arguments[1]));
  auto topic = [&](const char *name, const char *type) {
    participant->register_type(TypeSupport(new Type(type)));
    return participant->create_topic(name, type, TOPIC_QOS_DEFAULT);
  };
  Publisher *publisher = participant->create_publisher(PUBLISHER_QOS_DEFAULT);
  auto writer = [&](const char *name, const char *type, ReliabilityQosPolicyKind reliability) {
    DataWriterQos qos;
    qos.reliability().kind = reliability, qos.durability().kind = VOLATILE_DURABILITY_QOS;
    return publisher->create_datawriter(topic(name, type), qos);
  };
  DataWriter *joints = writer("rt/joint_states", "sensor_msgs::msg::dds_::JointState_", RELIABLE_RELIABILITY_QOS);
  DataWriter *imu = writer("rt/imu", "sensor_msgs::msg::dds_::Imu_", BEST_EFFORT_RELIABILITY_QOS);
  DataWriter *odometry = writer("rt/odom", "nav_msgs::msg::dds_::Odometry_", RELIABLE_RELIABILITY_QOS);
  DataReaderQos reliable;
  reliable.reliability().kind = RELIABLE_RELIABILITY_QOS;
  DataReader *commands = participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT)->create_datareader(
      topic("rt/joint_commands", "std_msgs::msg::dds_::Float64MultiArray_"), reliable);

  const std::vector<std::string> names(arguments + 2, arguments + count);
  std::vector<double> position(names.size()), velocity(names.size()), effort(names.size());
  for (size_t i = 0; i < names.size(); i++) position[i] = i / 64.0;
  const std::array<double, 9> small_covariance{};
  const std::array<double, 36> large_covariance{};
  auto header = [](Cdr &cdr) -> Cdr & {
    double now = seconds();
    return cdr << int32_t(now) << uint32_t((now - int32_t(now)) * 1e9) << std::string("base");
  };
  Message joint_state = [&](Cdr &cdr) { header(cdr) << names << position << velocity << effort; };
  Message imu_state = [&](Cdr &cdr) {
    header(cdr) << 0.0 << 0.0 << 0.6 << 0.8 << small_covariance << 0.0 << 0.25 << 0.0 << small_covariance;
    cdr << 0.0 << 0.0 << 9.81 << small_covariance;
  };
  Message motion = [&](Cdr &cdr) {
    header(cdr) << std::string("base") << 1.5 << 0.0 << 0.0 << 0.0 << 0.0 << 0.0 << 1.0 << large_covariance;
    cdr << 0.0 << -0.5 << 0.0 << 0.0 << 0.0 << 0.0 << large_covariance;
  };
  int right = 0, wrong = 0;
  Message command = [&](Cdr &cdr) {
    uint32_t dimensions, rows, columns, unused;
    std::string row_names, column_names;
    std::vector<double> data;
    cdr >> dimensions >> row_names >> rows >> unused >> column_names >> columns >> unused >> unused >> data;
    if (dimensions != 2 || rows != 5 || columns != names.size() || data.size() != rows * columns) return void(wrong++);
    for (size_t i = 0; i < names.size(); i++) {
      size_t column = std::count(column_names.begin(), column_names.begin() + column_names.find(names[i]), ',');
      position[i] = data[column], velocity[i] = data[3 * columns + column], effort[i] = data[4 * columns + column];
    }
    right++;
  };
  for (SampleInfo info; goes_on();) {
    commands->take_next_sample(&command, &info);
    odometry->write(&motion), imu->write(&imu_state), joints->write(&joint_state);
  }
  printf("%d %d\n", right, wrong);
  participant->delete_contained_entities();
}
