// The replay's controls, and what it shows: the robots, their contacts and trails, the terrain and the pushes.

const MOST_PIXELS = { playing: 450_000, still: 1_800_000 };
const PUSH_SECONDS = 0.7;

/** A flat mark on the ground: a regular polygon. */
function disc(centre, radius, sides, paint) {
  const turn = (i) => (2 * Math.PI * i) / sides;
  const corner = (_, i) => add(centre, [radius * Math.cos(turn(i)), radius * Math.sin(turn(i)), 0.003]);
  const faces = Array.from({ length: sides - 2 }, (_, i) => [0, i + 1, i + 2]).flat();
  return { corners: Array.from({ length: sides }, corner), faces, paint };
}

class Player {
  constructor(root, data) {
    const part = (name) => root.querySelector(`[data-part=${name}]`);
    for (const name of ["choice", "stage", "play", "scrubber", "clock", "marks", "layout", "speed", "readings"]) {
      this[name] = part(name);
    }
    Object.assign(this, { root, data, elevation: 0.33, zoom: 1, isPlaying: false, panes: [] });
    this.links = data.links.map((link) => ({ ...link, meshes: link.meshes.map(unpackMesh) }));
    for (const group of new Set(data.reels.map((reel) => reel.group))) {
      const options = Object.assign(document.createElement("optgroup"), { label: group });
      options.append(...data.reels.filter((r) => r.group === group).map((r) => new Option(r.label, r.anchor)));
      this.choice.append(options);
    }
    this.listen(part);
    this.load(this.choice.value);
  }

  listen(part) {
    this.choice.onchange = () => this.load(this.choice.value);
    this.layout.onchange = () => this.arrange();
    this.readings.onchange = () => this.draw();
    this.play.onclick = () => this.setPlaying(!this.isPlaying);
    this.scrubber.oninput = () => {
      this.time = Number(this.scrubber.value);
      this.setPlaying(false);
    };
    for (const [name, factor] of [["nearer", 1.3], ["further", 1 / 1.3]]) {
      part(name).onclick = () => {
        this.zoom = Math.min(Math.max(this.zoom * factor, 0.2), 4);
        this.draw();
      };
    }
    this.stage.onpointermove = (event) => {
      if (!event.buttons) return;
      this.azimuth -= event.movementX / 120;
      this.elevation = Math.min(Math.max(this.elevation + event.movementY / 200, 0.06), 1.55);
      this.draw(true);
    };
    this.stage.onpointerup = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.stage);
    for (const query of ["(prefers-color-scheme: dark)", "print"]) matchMedia(query).onchange = () => this.draw();
  }

  /** It opens on the moment that says most: a fall, or else a push, or else the middle. */
  load(anchor) {
    this.reel = this.data.reels.find((reel) => reel.anchor === anchor);
    this.choice.value = anchor;
    this.tracks = this.reel.tracks.map((packed) => new Track(packed, this.links));
    this.terrain = this.data.terrains[this.reel.terrain].map((mesh) => ({ ...unpackMesh(mesh), paint: TERRAIN }));
    const [first] = this.tracks;
    [this.start, this.end] = [first.start, Math.max(...this.tracks.map((track) => track.end))];
    Object.assign(this.scrubber, { min: this.start, max: this.end });
    const pushes = first.pushes.filter((push) => push.at >= this.start);
    this.time = first.early ? first.end : pushes.length ? pushes[0].at + 0.2 : (this.start + first.end) / 2;
    const mark = (time, text) => {
      const element = Object.assign(document.createElement("span"), { textContent: text });
      element.style.left = `${(100 * (time - this.start)) / (this.end - this.start || 1)}%`;
      return element;
    };
    const falls = this.tracks.filter((track) => track.early && track.ending).slice(0, 1);
    this.marks.replaceChildren(...pushes.map((p) => mark(p.at, "push")), ...falls.map((t) => mark(t.end, t.mishap)));
    const [x, y] = this.reel.goal ?? [1, 0];
    this.azimuth = Math.atan2(y, x) + (this.terrain.length ? -2.0 : -0.95); // from behind, the faces of steps show
    const seeing = this.tracks.filter((track) => Object.keys(track.readings).length);
    this.readings.parentElement.hidden = !seeing.length;
    Promise.all(seeing.map((track) => track.unpackReadings())).then(() => seeing.length && this.draw());
    this.layout.hidden = this.tracks.length < 2;
    this.arrange();
  }

  arrange() {
    const groups = this.layout.value === "ghosts" ? [this.tracks] : this.tracks.map((track) => [track]);
    this.panes = groups.map((tracks) => {
      const [element, canvas, caption] = ["figure", "canvas", "figcaption"].map((tag) => document.createElement(tag));
      const labels = tracks.map((track) => {
        const label = Object.assign(document.createElement("span"), { className: "series" });
        label.style.setProperty("--series", `var(--series-${track.slot})`);
        return label;
      });
      caption.append(...labels);
      element.append(canvas, caption);
      return { element, canvas, labels, tracks };
    });
    this.stage.replaceChildren(...this.panes.map((pane) => pane.element));
    this.draw();
  }

  watch(anchor) {
    this.load(anchor);
    this.time = this.start;
    this.setPlaying(true);
  }

  setPlaying(isPlaying) {
    cancelAnimationFrame(this.request);
    this.isPlaying = isPlaying;
    this.play.textContent = isPlaying ? "Pause" : "Play";
    if (!isPlaying) return this.draw();
    if (this.time >= this.end) this.time = this.start;
    let last;
    const tick = (now) => {
      this.time = Math.min(this.end, this.time + (Math.min(now - (last ?? now), 200) / 1000) * this.speed.value);
      last = now;
      if (this.time >= this.end) return this.setPlaying(false);
      this.draw(true);
      this.request = requestAnimationFrame(tick);
    };
    this.request = requestAnimationFrame(tick);
  }

  /** A CSS variable, written as #rrggbb. */
  colour(name) {
    const hex = getComputedStyle(this.root).getPropertyValue(`--${name}`).trim();
    return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  }

  draw(isMoving = this.isPlaying) {
    this.scrubber.value = this.time;
    this.clock.textContent = `${this.time.toFixed(2)} s`;
    const budget = MOST_PIXELS[isMoving ? "playing" : "still"] / this.panes.length;
    for (const pane of this.panes) {
      const { clientWidth, clientHeight } = pane.element;
      if (!clientWidth || !clientHeight) continue;
      const density = Math.min(2, Math.sqrt(budget / (clientWidth * clientHeight)));
      const [width, height] = [clientWidth, clientHeight].map((size) => Math.ceil(size * density));
      if (!pane.scene || pane.canvas.width !== width || pane.canvas.height !== height) {
        Object.assign(pane.canvas, { width, height });
        pane.scene = new Scene(width, height);
      }
      this.drawPane(pane, density);
    }
  }

  drawPane({ canvas, scene, tracks, labels }, density) {
    const [lead, ...ghosts] = tracks;
    const [time, size] = [this.time, (this.size ??= this.measure(lead))];
    const palette = [this.colour("floor"), this.colour("terrain")];
    const paint = (colour) => palette.push(colour) - 1;
    const [struck, route, contact] = ["fail", "muted", "contact"].map((name) => paint(this.colour(name)));
    const things = { ground: [], robot: [], ghosts: [], specks: [] };
    for (const solid of this.terrain) things[solid.sheer ? "ghosts" : "ground"].push(solid);
    things.ground.push(...this.reel.route.map((point) => disc(point, 0.011 * size, 6, route)));
    for (const track of tracks) {
      const own = this.colour(`series-${track.slot}`);
      const tones = [mix(own, [20, 24, 32], 0.45), own, mix(own, [255, 255, 255], 0.45)].map(paint);
      const paintOf = (tone, isStruck, isInStance) =>
        isStruck ? struck : isInStance && track === lead ? contact : tones[tone < 0.3 ? 0 : tone < 0.65 ? 1 : 2];
      things[ghosts.includes(track) ? "ghosts" : "robot"].push(...track.solidsAt(time, paintOf));
      for (let frame = 0; frame <= track.frameAt(time); frame += 2) {
        things.ground.push(disc(track.underfoot(frame), 0.009 * size, 6, tones[1]));
      }
      const hasEnded = track.ending && time >= track.end - 1e-6 && track.ending !== "ran its time";
      labels[tracks.indexOf(track)].textContent = track.name + (hasEnded ? `: ${track.ending}` : "");
    }
    things.ground.push(...lead.footholdsAt(time).map((foot) => disc(foot, 0.045 * size, 20, contact)));
    if (this.readings.checked && lead.readings.grid) things.specks = this.specks(lead, paint);
    const scale = (this.zoom * Math.min(canvas.height, 1.1 * canvas.width)) / ((lead.readings.grid ? 1.8 : 1.45) * size);
    const target = add(lead.steadyAt(time), [0, 0, 0.45 * this.top]);
    const camera = new Camera(target, this.azimuth, this.elevation, scale, canvas.width, canvas.height);
    const context = canvas.getContext("2d");
    context.putImageData(scene.render(camera, things, palette, this.colour("grid"), 2 * size), 0, 0);
    if (this.readings.checked) this.drawImages(context, lead, density);
    for (const push of lead.pushes.filter(({ at }) => time >= at && time < at + PUSH_SECONDS)) {
      const base = lead.poseAt(time).slice(0, 3);
      const [tail, tip] = [0.6, 0.15].map((far) => camera.project(add(base, times(unit(push.velocity), -far * size))));
      this.drawArrow(context, tail, tip, `push ${Math.hypot(...push.velocity).toFixed(2)} m/s`, density);
    }
  }

  /** The depth image and the height map, down the right edge. */
  drawImages(context, track, density) {
    let top = 10 * density;
    for (const [sensor, { width, height }] of Object.entries(track.readings).filter(([name]) => name !== "grid")) {
      const [image, picture] = [new ImageData(width, height), new OffscreenCanvas(width, height)];
      track.readingAt(sensor, this.time).forEach((grey, at) => image.data.set([grey, grey, grey, 255], 4 * at));
      picture.getContext("2d").putImageData(image, 0, 0);
      const scale = (0.3 * Math.min(context.canvas.height, context.canvas.width)) / Math.sqrt(width * height);
      const place = [context.canvas.width - 10 * density - scale * width, top, scale * width, scale * height];
      Object.assign(context, { imageSmoothingEnabled: false, strokeStyle: `rgb(${this.colour("muted")})`, lineWidth: density });
      context.drawImage(picture, ...place);
      context.strokeRect(...place);
      top += scale * height + 10 * density;
    }
  }

  /** The voxels, coloured by their height from the ground to the robot's top. */
  specks(track, paint) {
    const shades = Array.from({ length: 8 }, (_, i) => paint(mix(this.colour("voxel-low"), this.colour("voxel-high"), i / 7)));
    const [ground, size] = [track.steadyAt(this.time)[2], 0.4 * track.readings.grid.cell[0]];
    const shade = (z) => shades[Math.min(Math.max(Math.round((14 * (z - ground)) / this.top), 0), 7)];
    return track.voxelsAt(this.time).map((centre) => ({ centre, size, paint: shade(centre[2]) }));
  }

  /** The robot's largest extent, in metres. */
  measure(track) {
    const corners = track.solidsAt(track.start, () => 0).flatMap((solid) => solid.corners);
    const extents = [0, 1, 2].map((axis) => {
      const values = corners.map((corner) => corner[axis]).sort((a, b) => a - b);
      return values.at(-1) - values[0];
    });
    this.top = extents[2];
    return Math.max(1.2 * extents[0], 1.2 * extents[1], extents[2], 0.1);
  }

  drawArrow(context, [x0, y0], [x1, y1], text, density) {
    const angle = Math.atan2(y1 - y0, x1 - x0);
    context.fillStyle = context.strokeStyle = `rgb(${this.colour("fail")})`;
    Object.assign(context, { lineWidth: 3.5 * density, lineCap: "round", textAlign: "center" });
    context.font = `600 ${13 * density}px ${getComputedStyle(this.root).fontFamily}`;
    context.beginPath();
    for (const [x, y] of [[x0, y0], ...[-0.5, 0.5].map((side) => [
      x1 - 14 * density * Math.cos(angle + side),
      y1 - 14 * density * Math.sin(angle + side),
    ])]) {
      context.moveTo(x, y);
      context.lineTo(x1, y1);
    }
    context.stroke();
    context.fillText(text, x0, y0 + (y0 > y1 ? 20 : -10) * density);
  }
}
