// Recorded video calls and OpenACC constructs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { query, scratch, tutti } from "./subjects.js";
import { EVENTS, Viewer } from "./viewer.js";

const LIBRARY = "int usleep(unsigned); int nvjpegDecode(void) { return usleep(20000); }";
const PROGRAM = `int nvjpegDecode(void);
  int main(void) {
    #pragma acc parallel
    for (volatile int i = 0; i < 5000000; i++);
    return nvjpegDecode();
  }`;

test("video calls and OpenACC constructs have their rows", async (t) => {
  const [library, program, file] = ["jpeg.so", "decode", "decode.tutti"].map(scratch);
  execFileSync("gcc", ["-shared", "-fPIC", "-o", library, "-xc", "-"], { input: LIBRARY });
  execFileSync("gcc", ["-fopenacc", "-o", program, "-xc", "-", "-xnone", library], {
    input: PROGRAM,
  });
  tutti("profile", "-s", "none", "-t", "video,openacc", "-o", file, program);
  const viewer = await Viewer.open(t, file);
  for (const [kind, row, name] of [
    ["api", "Video", "nvjpegDecode"],
    ["ranges", "OpenACC", "parallel"],
  ]) {
    const [span] = query(file, `SELECT * FROM spans WHERE name = '${name}'`);
    await viewer.show(span.ts, span.ts + span.dur);
    const y = await viewer.y(viewer.row(kind, row));
    assert.deepEqual(await viewer.canvasText(EVENTS, y), [name]);
  }
});
