// Loads a trace into Perfetto's trace processor, in its WebAssembly build, and runs queries.
// Usage: node trace_processor.js FOLDER TRACE SQL...   Prints each query's rows, as JSON.
// Integers are printed as text where a double cannot hold them.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";

const [folder, trace, ...queries] = process.argv.slice(2);

// Field numbers of TraceProcessorRpc, QueryResult and its CellsBatch.
const RPC = { request: 2, append: 101, query: 103, appendResult: 201, queryResult: 203 };
const METHOD = { append: 1, finalize: 2, query: 3 };
const RESULT = { column: 1, error: 2, batch: 3 };
const BATCH = { types: 1, integers: 2, reals: 3, strings: 5 };

function varint(value) {
  const bytes = [];
  for (; value > 127; value >>>= 7) bytes.push((value & 127) | 128);
  return Buffer.from([...bytes, value]);
}

function sized(field, bytes) {
  return Buffer.concat([varint(field * 8 + 2), varint(bytes.length), bytes]);
}

function takeVarint(input) {
  let value = 0n;
  for (let shift = 0n; ; shift += 7n) {
    const byte = input.bytes[input.at++];
    value |= BigInt(byte & 127) << shift;
    if (!(byte & 128)) return value;
  }
}

// The contents of each length-delimited field with that number.
function fields(bytes, wanted) {
  const found = [];
  for (const input = { bytes, at: 0 }; input.at < bytes.length;) {
    const tag = Number(takeVarint(input));
    const value = Number(takeVarint(input));
    if (tag % 8 !== 2) continue;
    if (tag >> 3 === wanted) found.push(bytes.subarray(input.at, input.at + value));
    input.at += value;
  }
  return found;
}

function cellsOf(batch) {
  const whole = (field) => Buffer.concat(fields(batch, field));
  const integers = { bytes: whole(BATCH.integers), at: 0 };
  const reals = whole(BATCH.reals);
  const strings = whole(BATCH.strings).toString().split("\0").values();
  let realsTaken = 0;
  const readers = {
    1: () => null,
    2: () => {
      const value = BigInt.asIntN(64, takeVarint(integers));
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    },
    3: () => reals.readDoubleLE(8 * realsTaken++),
    4: () => strings.next().value,
  };
  return [...whole(BATCH.types)].map((type) => readers[type]());
}

async function startEngine() {
  class FileRequest {
    open(_, name) {
      this.response = new Uint8Array(fs.readFileSync(path.join(folder, path.basename(name))));
    }
    send() {}
  }
  Object.assign(globalThis, {
    self: globalThis,
    location: { href: "" },
    importScripts() {},
    XMLHttpRequest: FileRequest,
  });
  vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
  await new Promise(setImmediate);

  let replies = [];
  const port = { postMessage: (bytes) => replies.push(bytes) };
  globalThis.onmessage({ data: port });
  return (method, argument, resultField) => {
    replies = [];
    const request = Buffer.concat([varint(RPC.request * 8), varint(method), argument]);
    port.onmessage({ data: sized(1, request) });
    return fields(Buffer.concat(replies), 1).flatMap((reply) => fields(reply, resultField));
  };
}

function failOn(results, errorField) {
  const message = results.flatMap((result) => fields(result, errorField)).join("");
  if (message) throw new Error(message);
}

function query(call, sql) {
  const results = call(METHOD.query, sized(RPC.query, sized(1, Buffer.from(sql))), RPC.queryResult);
  failOn(results, RESULT.error);
  const width = fields(results[0], RESULT.column).length;
  const cells = results.flatMap((result) => fields(result, RESULT.batch)).flatMap(cellsOf);
  const row = (_, index) => cells.slice(index * width, (index + 1) * width);
  return Array.from({ length: cells.length / width }, row);
}

startEngine().then((call) => {
  const bytes = fs.readFileSync(trace);
  const STEP = 1 << 24;
  for (let at = 0; at < bytes.length; at += STEP)
    failOn(
      call(METHOD.append, sized(RPC.append, bytes.subarray(at, at + STEP)), RPC.appendResult),
      2,
    );
  call(METHOD.finalize, Buffer.alloc(0));
  console.log(JSON.stringify(queries.map((sql) => query(call, sql))));
});
