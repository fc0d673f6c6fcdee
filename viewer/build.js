// Bundles the viewer into one HTML file, whose path is the argument. Its policy lets only this
// script and this style sheet run, and lets the page speak only to its own server.
import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("src/main.tsx", import.meta.url))],
  outdir: "unused",
  write: false,
  bundle: true,
  minify: true,
  target: ["es2022", "chrome100", "firefox102", "safari16"],
});
const bundled = (extension) => outputFiles.find((file) => file.path.endsWith(extension)).text;
const allow = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const script = bundled(".js");
const style = bundled(".css");
const policy = [
  "default-src 'none'",
  `script-src ${allow(script)}`,
  `style-src ${allow(style)}`,
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");
const icon = encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="#3d74d9">` +
    `<path d="M1 2h14v3H1zM4 6.5h8v3H4zM6 11h4v3H6z"/></svg>`,
);

await writeFile(
  process.argv[2],
  `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tutti</title>
<link rel="icon" href="data:image/svg+xml,${icon}">
<style>${style}</style>
<body>
<noscript>The viewer needs JavaScript.</noscript>
<div id="app"></div>
<script>${script}</script>
`,
);
