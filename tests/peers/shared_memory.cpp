// A driver that follows fixtures/rigs/shared_memory.h: `shared_memory FILE JOINT...`.
// It echoes commands as the other peers do, and has a third channel, with a picture of 5 bytes.
#include "shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdio>
#include <string>

#include "peer.h"

int main(int count, char **arguments) {
  const size_t size = 1 << 20;
  const std::string partial = std::string(arguments[1]) + ".partial";
  int descriptor = open(partial.c_str(), O_RDWR | O_CREAT, 0600);
  if (ftruncate(descriptor, size)) return 1;
  auto *file = static_cast<harness_header *>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
  memcpy(file->magic, "LEGGEDHW", 8);
  file->version = HARNESS_VERSION, file->joint_count = count - 2;
  uint64_t end = sizeof *file;
  auto add = [&](const char *name, uint32_t bytes) {
    harness_channel *channel = &file->channels[file->channel_count++];
    strcpy(channel->name, name);
    channel->offset = end, channel->size = bytes, channel->slots = 64;
    end += channel->slots * harness_stride(channel);
    return channel;
  };
  auto *pictures = add("picture", 5), *states = add("state", sizeof(harness_state));
  auto *commands = add("command", sizeof(harness_command));

  harness_state state = {};
  harness_command command;
  state.has = HAS_TORQUE | HAS_ODOMETRY;
  state.imu_quat[0] = 0.8f, state.imu_quat[3] = 0.6f, state.gyro[1] = 0.25f;
  state.base_quat[0] = 1, state.base_pos[0] = 1.5f, state.base_lin_vel[1] = -0.5f;
  for (uint32_t i = 0; i < file->joint_count; i++) strcpy(file->joints[i], arguments[2 + i]), state.position[i] = i / 64.0f;
  rename(partial.c_str(), arguments[1]);
  while (goes_on()) {
    if (harness_read(file, commands, &command))
      for (uint32_t i = 0; i < file->joint_count; i++)
        state.position[i] = command.position[i], state.velocity[i] = command.kp[i], state.torque[i] = command.kd[i];
    state.stamp = state.odometry_stamp = seconds();
    harness_write(file, states, &state);
    harness_write(file, pictures, "voxel");
  }
  printf("%d 0\n", int(commands->written));
}
