/* A Unitree peer on Cyclone DDS in C: `unitree DOMAIN robot|program`. It is built with -DFAMILY=hg or go.
 *
 * The robot echoes each motor's q, kp and kd as its q, dq and tau_est. The program commands q + 1.
 * Both end by printing how many messages came with a right CRC, and how many with a wrong one.
 */
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peer.h"
#include "unitree.h"

#define JOIN(family, name) unitree_##family##_msg_dds__##name
#define EXPAND(family, name) JOIN(family, name)
#define TYPE(name) EXPAND(FAMILY, name)
#define CRC(message) crc((const uint32_t *)&(message), sizeof(message) / 4 - 1)
#define MOTORS (sizeof state.motor_state / sizeof *state.motor_state)

static TYPE(LowState_) state;
static TYPE(LowCmd_) command;

static uint32_t crc(const uint32_t *words, size_t count) {
  uint32_t remainder = 0xFFFFFFFF;
  while (count--) {
    remainder ^= *words++;
    for (int bit = 0; bit < 32; bit++) remainder = remainder << 1 ^ (remainder >> 31 ? 0x04C11DB7 : 0);
  }
  return remainder;
}

static int take(dds_entity_t reader, void *message) {
  dds_sample_info_t info;
  return dds_take(reader, &message, &info, 1, 1) == 1 && info.valid_data;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  int is_robot = !strcmp(arguments[2], "robot"), right = 0, wrong = 0;
  dds_entity_t participant = dds_create_participant(atoi(arguments[1]), NULL, NULL);
  dds_entity_t states = dds_create_topic(participant, &TYPE(LowState__desc), "rt/lowstate", NULL, NULL);
  dds_entity_t commands = dds_create_topic(participant, &TYPE(LowCmd__desc), "rt/lowcmd", NULL, NULL);
  dds_entity_t reader = dds_create_reader(participant, is_robot ? commands : states, NULL, NULL);
  dds_entity_t writer = dds_create_writer(participant, is_robot ? states : commands, NULL, NULL);
  if (reader < 0 || writer < 0) return 1;

  state.imu_state.quaternion[0] = 0.8f, state.imu_state.quaternion[3] = 0.6f, state.imu_state.gyroscope[1] = 0.25f;
  for (size_t i = 0; i < MOTORS; i++) state.motor_state[i].q = i / 64.0f;
  while (goes_on()) {
    if (is_robot) {
      if (take(reader, &command) && (command.crc == CRC(command) ? ++right : !++wrong))
        for (size_t i = 0; i < MOTORS; i++) {
          TYPE(MotorCmd_) motor = command.motor_cmd[i];
          if (!motor.mode) continue;
          state.motor_state[i].q = motor.q, state.motor_state[i].dq = motor.kp, state.motor_state[i].tau_est = motor.kd;
        }
      state.tick += 2;
      state.crc = CRC(state);
      dds_write(writer, &state);
    } else if (take(reader, &state) && (state.crc == CRC(state) ? ++right : !++wrong)) {
      for (size_t i = 0; i < MOTORS; i++) command.motor_cmd[i].mode = 1, command.motor_cmd[i].q = state.motor_state[i].q + 1;
      command.crc = CRC(command);
      dds_write(writer, &command);
    }
  }
  printf("%d %d\n", right, wrong);
  return dds_delete(participant);
}
