// The reports that the tests look at, and what the command line says is in them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { BUILD, ROOT, TUTTI } from "./launch.js";

const folder = mkdtempSync(path.join(tmpdir(), "tutti-browser-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const scratch = (name) => path.join(folder, name);
export const built = (name) => path.join(BUILD, name);
export const tutti = (...words) =>
  execFileSync(TUTTI, words, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
export const query = (file, sql) => JSON.parse(tutti("query", "-f", "json", file, sql));

function once(name, make) {
  if (!existsSync(scratch(name))) make(scratch(name));
  return scratch(name);
}

/** A command is recorded once, with the options of its first use. */
export function recordedWith(options, program, ...words) {
  return once(`${[path.basename(program), ...words].join("-")}.tutti`, (file) =>
    tutti("profile", ...options, "-o", file, built(program), ...words),
  );
}

export const recordedPython = (name, ...options) =>
  once(`${name}.tutti`, (file) => {
    const script = path.join(ROOT, "tests", "programs", "python", `${name}.py`);
    tutti("profile", ...options, "-o", file, "/usr/bin/python3", script);
  });

export const recorded = (...command) =>
  recordedWith(["-s", "none", "-t", "nvtx,opencl"], ...command);

export const generated = (program) =>
  once(`${program}.tutti`, (file) => execFileSync(built(`tests/${program}`), [file]));

export const written = (name, text) => once(name, (file) => writeFileSync(file, text));
export const trace = (name, traceEvents) => written(name, JSON.stringify({ traceEvents }));

/** Times are microseconds. */
export function span(name, ts, dur, more = {}) {
  return { ph: "X", name, ts, dur, pid: 1, tid: 1, ...more };
}

const TRACES = process.env.TUTTI_TRACES ?? path.join(ROOT, "..", "shared", "traces");
/** The public traces lie beside the project, and are no part of it. */
export const NEEDS_TRACES = { skip: !existsSync(TRACES) && `no public traces in ${TRACES}` };
export const publicTrace = (name) => path.join(TRACES, name);

/** In PyTorch's format: two streams, of which the first has most of the early work. */
export function twoStreams() {
  const launches = [
    ["void gemm<float>(float*)", 7, 100, 300],
    ["relu", 7, 420, 60],
    ["all_gather", 8, 500, 40],
    ["all_gather", 8, 700, 160],
    ["relu", 7, 880, 40],
  ];
  return trace("two-streams.json", [
    span("step", 0, 1000, { cat: "user_annotation" }),
    ...launches.flatMap(([name, stream, ts, dur], index) => {
      const correlation = index + 1;
      return [
        span(`op_${index}`, ts - 95, 80, { cat: "cpu_op" }),
        span("cudaLaunchKernel", ts - 90, 70, { cat: "cuda_runtime", args: { correlation } }),
        span(name, ts, dur, {
          cat: "kernel",
          pid: 0,
          tid: stream,
          args: { correlation, stream, device: 0 },
        }),
      ];
    }),
  ]);
}

/** Each has kernels with launch calls. The tests that need no more than that run on all. */
export const SUBJECTS = [
  { title: "a recorded OpenCL run", file: () => recorded("examples/pipeline", "--batched") },
  { title: "a trace in PyTorch's format", file: twoStreams },
  {
    title: "a public Nsight Systems export",
    file: () => publicTrace("pipit/perlmutter-cloverleaf-cuda.sqlite"),
    isHeavy: true,
    ...NEEDS_TRACES,
  },
].filter(({ isHeavy }) => !isHeavy || process.env.TUTTI_FULL);

/** The longest kernel, and the call that launched it. */
export function longestLaunch(file) {
  const [kernel] = query(
    file,
    "SELECT * FROM spans WHERE kind = 'kernel' ORDER BY dur DESC LIMIT 1",
  );
  const launch = `SELECT from_id FROM links WHERE kind = 'launch' AND to_id = ${kernel.id}`;
  const [call] = query(file, `SELECT * FROM spans WHERE id = (${launch})`);
  return { kernel, call };
}
