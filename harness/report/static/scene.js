// A small software renderer, so that the replay needs no GPU: an orthographic camera, a depth buffer and one shadow.

const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
const times = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const unit = (a) => times(a, 1 / (Math.hypot(...a) || 1));
const mix = (a, b, share) => a.map((value, i) => value + (b[i] - value) * share);

/** Looks at `target` from a direction, at `scale` pixels a metre. Depth grows towards the camera. */
class Camera {
  constructor(target, azimuth, elevation, scale, width, height) {
    const [c, s] = [Math.cos(azimuth), Math.sin(azimuth)];
    this.back = [c * Math.cos(elevation), s * Math.cos(elevation), Math.sin(elevation)];
    this.right = [-s, c, 0];
    this.up = cross(this.back, this.right);
    Object.assign(this, { target, scale, width, height });
  }

  project(point) {
    const offset = add(point, times(this.target, -1));
    const [x, y] = [dot(offset, this.right), dot(offset, this.up)];
    return [this.width / 2 + this.scale * x, this.height / 2 - this.scale * y, dot(offset, this.back)];
  }

  unproject(x, y, depth) {
    const across = times(this.right, (x - this.width / 2) / this.scale);
    const along = times(this.up, (this.height / 2 - y) / this.scale);
    return add(add(this.target, across), add(along, times(this.back, depth)));
  }
}

/** The nearest surface at each pixel: its depth, its brightness and its index in a palette. */
class Layer {
  constructor(width, height) {
    Object.assign(this, { width, height });
    this.depth = new Float32Array(width * height);
    this.light = new Float32Array(width * height);
    this.paint = new Uint8Array(width * height);
  }

  clear() {
    this.depth.fill(-1e9);
    this.paint.fill(0);
  }

  jumpAt(at) {
    const { depth, width } = this;
    return Math.abs(2 * depth[at] - depth[at - width] - depth[at + width]);
  }

  /** `solid` has world `corners`, `faces`, a `paint`, and `normals` if it is round. */
  draw(solid, camera, sun) {
    const { corners, faces, normals, paint } = solid;
    const seen = corners.map((corner) => camera.project(corner));
    const lit = (normal) => 0.52 + 0.36 * Math.max(0, dot(normal, sun)) + 0.2 * Math.max(0, dot(normal, camera.back));
    const lights = normals?.map(lit);
    for (let f = 0; f < faces.length; f += 3) {
      const [i, j, k] = [faces[f], faces[f + 1], faces[f + 2]];
      if (lights) {
        this.triangle(seen[i], seen[j], seen[k], lights[i], lights[j], lights[k], paint);
        continue;
      }
      const origin = times(corners[i], -1);
      const normal = unit(cross(add(corners[j], origin), add(corners[k], origin)));
      const light = lit(dot(normal, camera.back) < 0 ? times(normal, -1) : normal);
      this.triangle(seen[i], seen[j], seen[k], light, light, light, paint);
    }
  }

  /** A small square that faces the camera. It shows through the ground, but not through the robot. */
  speck(centre, size, colour, camera) {
    const [x, y, z] = camera.project(centre);
    const half = Math.max((size * camera.scale) / 2, 0.5);
    for (let v = Math.max(0, Math.ceil(y - half)); v <= Math.min(this.height - 1, y + half); v++) {
      for (let u = Math.max(0, Math.ceil(x - half)); u <= Math.min(this.width - 1, x + half); u++) {
        const at = v * this.width + u;
        if (this.paint[at] > TERRAIN && z <= this.depth[at]) continue;
        [this.depth[at], this.light[at], this.paint[at]] = [z, 1, colour];
      }
    }
  }

  triangle([ax, ay, az], [bx, by, bz], [cx, cy, cz], aLight, bLight, cLight, colour) {
    const area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
    if (Math.abs(area) < 1e-6) return;
    const { width, height, depth, light, paint } = this;
    const left = Math.max(0, Math.ceil(Math.min(ax, bx, cx)));
    const right = Math.min(width - 1, Math.max(ax, bx, cx));
    const bottom = Math.min(height - 1, Math.max(ay, by, cy));
    for (let y = Math.max(0, Math.ceil(Math.min(ay, by, cy))); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const b = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area;
        const c = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / area;
        if (b < -1e-6 || c < -1e-6 || b + c > 1.000001) continue;
        const z = az + b * (bz - az) + c * (cz - az);
        const at = y * width + x;
        if (z <= depth[at]) continue;
        depth[at] = z;
        light[at] = aLight + b * (bLight - aLight) + c * (cLight - aLight);
        paint[at] = colour;
      }
    }
  }
}

const SHADOW_PIXELS = 384;
const GRID_METRES = 0.5;
const [FLOOR, TERRAIN] = [0, 1]; // the first two paints of every palette

class Scene {
  constructor(width, height) {
    this.image = new ImageData(width, height);
    this.solid = new Layer(width, height);
    this.ghost = new Layer(width, height);
    this.shadow = new Layer(SHADOW_PIXELS, SHADOW_PIXELS);
  }

  /** `things` has lists of solids: the `ground`, a `robot`, which casts the shadow, and `ghosts`; and `specks`. */
  render(camera, things, palette, gridColour, reach) {
    const azimuth = Math.atan2(camera.back[1], camera.back[0]) - 0.9;
    const sun = new Camera(camera.target, azimuth, 1.0, SHADOW_PIXELS / reach, SHADOW_PIXELS, SHADOW_PIXELS);
    for (const layer of [this.solid, this.ghost, this.shadow]) layer.clear();
    for (const solid of [...things.ground, ...things.robot]) this.solid.draw(solid, camera, sun.back);
    for (const { centre, size, paint } of things.specks) this.solid.speck(centre, size, paint, camera);
    for (const solid of things.ghosts) this.ghost.draw(solid, camera, sun.back);
    for (const solid of things.robot) this.shadow.draw(solid, sun, sun.back);
    this.shade(camera, sun, palette, gridColour);
    return this.image;
  }

  shade(camera, sun, palette, gridColour) {
    const { width, height, data } = this.image;
    const { solid, ghost, shadow } = this;
    // Both cameras are linear, so a step of one pixel, or of one metre in depth, is the same step everywhere.
    const step = times(camera.right, 1 / camera.scale);
    const inSun = (v) => [sun.scale * dot(v, sun.right), -sun.scale * dot(v, sun.up), dot(v, sun.back)];
    const [sunStep, sunBack, back] = [inSun(step), inSun(camera.back), camera.back];
    const pixel = (axis) => Math.hypot(camera.right[axis], camera.up[axis] / back[2] ** 2) / camera.scale;
    const [xPixel, yPixel] = [pixel(0) / GRID_METRES, pixel(1) / GRID_METRES];
    for (let y = 0, at = 0; y < height; y++) {
      const start = camera.unproject(0, y, 0);
      const sunStart = sun.project(start);
      const floor = -start[2] / back[2];
      for (let x = 0; x < width; x++, at++) {
        const isFloor = solid.depth[at] < floor && solid.paint[at] <= TERRAIN;
        const depth = isFloor ? floor : solid.depth[at];
        const paint = isFloor ? FLOOR : solid.paint[at];
        const colour = palette[paint];
        let light = isFloor ? 1 : solid.light[at];
        let line = 0;
        if (paint <= TERRAIN) {
          const gx = (start[0] + x * step[0] + depth * back[0]) / GRID_METRES;
          const gy = (start[1] + x * step[1] + depth * back[1]) / GRID_METRES;
          const away = Math.min(Math.abs(gx - Math.round(gx)) / xPixel, Math.abs(gy - Math.round(gy)) / yPixel);
          if (isFloor && away < 1.3) line = Math.min(1, 1.3 - away);
          // A step's riser may face away from the camera, so its edge is drawn where the depth jumps.
          if (!isFloor && solid.jumpAt(at) > 0.01) light *= 0.7;
          const u = Math.round(sunStart[0] + x * sunStep[0] + depth * sunBack[0]);
          const v = Math.round(sunStart[1] + x * sunStep[1] + depth * sunBack[1]);
          if (u >= 0 && v >= 0 && u < SHADOW_PIXELS && v < SHADOW_PIXELS) {
            if (shadow.depth[v * SHADOW_PIXELS + u] > sunStart[2] + x * sunStep[2] + depth * sunBack[2]) light *= 0.8;
          }
        }
        const veil = ghost.depth[at] > depth - 0.03 ? 0.5 : 0;
        const veilColour = palette[ghost.paint[at]];
        for (let c = 0; c < 3; c++) {
          const value = (colour[c] + (gridColour[c] - colour[c]) * line) * light;
          data[4 * at + c] = veil ? value + (veilColour[c] * ghost.light[at] - value) * veil : value;
        }
        data[4 * at + 3] = 255;
      }
    }
  }
}
