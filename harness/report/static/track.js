// One trial in one engine, unpacked: where the robot's shapes are at any time.

const rotate = ([w, ...axis], v) => {
  const twice = times(cross(axis, v), 2);
  return add(add(v, times(twice, w)), cross(axis, twice));
};
const multiply = ([a, ...u], [b, ...v]) => [a * b - dot(u, v), ...add(add(times(v, a), times(u, b)), cross(u, v))];
const triples = (flat) => flat && Array.from({ length: flat.length / 3 }, (_, i) => flat.slice(3 * i, 3 * i + 3));
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const unpackMesh = (mesh) => ({ ...mesh, corners: triples(mesh.corners), normals: triples(mesh.normals) });

function unpackRows({ scales, data }, frames) {
  const numbers = new Int16Array(bytes(data).buffer);
  return Array.from({ length: frames }, (_, row) => scales.map((scale, i) => scale * numbers[row * scales.length + i]));
}

class Track {
  constructor(packed, links) {
    Object.assign(this, packed, { links });
    for (const [name, rows] of Object.entries(packed.channels)) this[name] = unpackRows(rows, this.frames);
    this.end = this.start + (this.frames - 1) * this.dt;
  }

  async unpackReadings() {
    for (const reading of Object.values(this.readings)) {
      const stream = new Blob([bytes(reading.data)]).stream().pipeThrough(new DecompressionStream("deflate"));
      reading.bytes ??= new Uint8Array(await new Response(stream).arrayBuffer());
    }
  }

  /** The bytes of the reading that the policy had at a time; none until they are unpacked. */
  readingAt(sensor, time) {
    const { times: arrivals, bytes: all = [] } = this.readings[sensor];
    const length = all.length / arrivals.length;
    const first = length * Math.max(0, arrivals.findLastIndex((at) => at <= time + 1e-6));
    return all.slice(first, first + length);
  }

  /** The grid's voxels, placed as the policy takes them: around the robot's present pose. */
  voxelsAt(time) {
    const [bits, { frame, corner, cell, cells }] = [this.readingAt("grid", time), this.readings.grid];
    const link = this.placesAt(time)[frame.link];
    const [pos, quat] = [add(link.pos, rotate(link.quat, frame.pos)), multiply(link.quat, frame.quat)];
    const centres = [];
    for (let at = 0; at < 8 * bits.length; at++) {
      if (!(bits[at >> 3] & (128 >> (at & 7)))) continue;
      const index = [Math.floor(at / cells[2] / cells[1]), Math.floor(at / cells[2]) % cells[1], at % cells[2]];
      centres.push(add(pos, rotate(quat, index.map((i, axis) => corner[axis] + (i + 0.5) * cell[axis]))));
    }
    return centres;
  }

  /** As a fraction, held at both ends. */
  frameAt(time) {
    return Math.min(Math.max((time - this.start) / this.dt, 0), this.frames - 1);
  }

  poseAt(time) {
    const frame = this.frameAt(time);
    const [before, after] = [this.pose[Math.floor(frame)], this.pose[Math.ceil(frame)]];
    const isFlipped = before.slice(3, 7).reduce((sum, value, i) => sum + value * after[3 + i], 0) < 0;
    return isFlipped ? before : mix(before, after, frame % 1);
  }

  /** The position and orientation of every link. */
  placesAt(time) {
    const pose = this.poseAt(time);
    const places = [{ pos: pose.slice(0, 3), quat: pose.slice(3, 7) }];
    for (const link of this.links.slice(1)) {
      const parent = places[link.parent];
      let [pos, quat] = [add(parent.pos, rotate(parent.quat, link.pos)), multiply(parent.quat, link.quat)];
      for (const { index, kind, axis, anchor } of link.joints) {
        const value = pose[7 + index];
        if (kind === "slide") {
          pos = add(pos, rotate(quat, times(axis, value)));
        } else {
          const pivot = add(pos, rotate(quat, anchor));
          quat = multiply(quat, [Math.cos(value / 2), ...times(axis, Math.sin(value / 2))]);
          pos = add(pivot, rotate(quat, times(anchor, -1)));
        }
      }
      places.push({ pos, quat });
    }
    return places;
  }

  /** `paintOf` takes a mesh's tone, whether its link strikes the ground, and whether it is a foot in stance. */
  solidsAt(time, paintOf) {
    const frame = Math.round(this.frameAt(time));
    const [struck, stance] = [this.struck[frame] ?? [], this.stance?.[frame] ?? []];
    return this.placesAt(time).flatMap(({ pos, quat }, link) =>
      this.links[link].meshes.map((mesh) => ({
        faces: mesh.faces,
        corners: mesh.corners.map((corner) => add(pos, rotate(quat, corner))),
        normals: mesh.normals?.map((normal) => rotate(quat, normal)),
        paint: paintOf(mesh.tone, struck.includes(link), stance[this.links[link].foot] > 0.5),
      })),
    );
  }

  /** The point on the ground under the base, in a whole frame. */
  underfoot(frame) {
    return [this.pose[frame][0], this.pose[frame][1], this.ground[frame][0]];
  }

  /** The same, averaged over about a stride, for a camera that does not bob. */
  steadyAt(time) {
    const frame = this.frameAt(time);
    let [sum, total] = [[0, 0, 0], 0];
    for (let near = Math.ceil(frame - 10); near < frame + 10; near++) {
      const weight = 10 - Math.abs(near - frame);
      sum = add(sum, times(this.underfoot(Math.min(Math.max(near, 0), this.frames - 1)), weight));
      total += weight;
    }
    return times(sum, 1 / total);
  }

  footholdsAt(time) {
    const frame = Math.round(this.frameAt(time));
    return this.feet ? triples(this.feet[frame]).filter((_, foot) => this.stance[frame][foot] > 0.5) : [];
  }
}
