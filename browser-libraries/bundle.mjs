// Bundles each file of entries/ into the workbench's vendor/ folder, with its packages' licences.
// The results are committed, so only a change of library needs this: `npm install && npm run bundle`.
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const HERE = dirname(fileURLToPath(import.meta.url));
const VENDOR = join(HERE, "..", "federate", "workbench", "vendor");
const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|notice)(\.\w+)?$/i;

async function bundle(entry) {
  const { name } = parse(entry);
  const { metafile } = await build({
    absWorkingDir: HERE,
    entryPoints: [join("entries", entry)],
    outdir: VENDOR,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    legalComments: "none",
    banner: { js: `/*! Made by browser-libraries/bundle.mjs. See ${name}.LICENSE.txt. */` },
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs).filter((input) => PACKAGE_FOLDER.test(input));
  const folders = [...new Set(inputs.map((input) => input.match(PACKAGE_FOLDER)[0]))].sort();
  const licences = await Promise.all(folders.map((folder) => licenceOf(folder, inputs)));
  await writeFile(join(VENDOR, `${name}.LICENSE.txt`), licences.join("\n\n"));
}

async function licenceOf(folder, inputs) {
  const read = (file) => readFile(join(HERE, folder, file), "utf8");
  const { name, version } = JSON.parse(await read("package.json"));
  const files = (await readdir(join(HERE, folder))).sort();
  // A file that is itself a bundle comes with the notices of what it holds.
  const isBundleNotice = (file) => inputs.some((input) => `${input}.LICENSE.txt` === `${folder}/${file}`);
  const legal = files.filter((file) => LEGAL_FILE.test(file) || isBundleNotice(file));
  if (legal.length === 0) throw new Error(`${name} has no licence file`);
  const texts = await Promise.all(legal.map(read));
  return `==== ${name} ${version} ====\n\n${texts.map((text) => text.trim()).join("\n\n")}\n`;
}

await mkdir(VENDOR, { recursive: true });
await Promise.all((await readdir(join(HERE, "entries"))).map(bundle));
