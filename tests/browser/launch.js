// Starting Tutti's server and a real Chromium. The benchmarks use this too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.TUTTI_BUILD ?? path.join(ROOT, "build");
export const TUTTI = path.join(BUILD, "bin", "tutti");
export const SCREEN = { width: 1440, height: 900 };

export function launchBrowser() {
  const executablePath = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(":").map((folder) => path.join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error("needs Chromium on the PATH");
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
    ignoreDefaultArgs: ["--hide-scrollbars"],
  });
}

export async function serve(...words) {
  const child = spawn(TUTTI, ["view", "--no-open", "--port", "0", ...words]);
  const exited = once(child, "exit");
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  const [line] = await Promise.race([once(child.stdout, "data"), exited]);
  if (!Buffer.isBuffer(line)) throw new Error(`the server did not start: ${errors}`);
  const stop = async () => {
    child.kill();
    await exited;
  };
  return { address: String(line).trim(), pid: child.pid, stop };
}
