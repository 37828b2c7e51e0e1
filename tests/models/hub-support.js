// A server whose models a test can change, as a folder of files and as a hub.
const { readdirSync, readFileSync, statSync } = require('node:fs');
const { join } = require('node:path');
const { ranged } = require('../io/network');

/** The files below a folder, by their names from there. */
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());

function modelFiles(model) {
  const folder = join(__dirname, '../fixtures/models', model);
  return Object.fromEntries(filesIn(folder).map((name) => [name, readFileSync(join(folder, name))]));
}

const bertFiles = () => modelFiles('bert');

/** A later version: it does not normalize, and has another config and other weights. */
function laterBertFiles() {
  const { 'modules.json': _, ...files } = bertFiles();
  const weights = Buffer.from(files['model.safetensors']);
  for (let at = 8 + weights.readUInt32LE(0); at < weights.length; at += 4)
    weights.writeFloatLE(weights.readFloatLE(at) / 2, at);
  const config = JSON.stringify({ ...JSON.parse(files['config.json']), layer_norm_eps: 0.01 });
  return { ...files, 'config.json': Buffer.from(config), 'model.safetensors': weights };
}

const commitOf = (version) => String(version + 1).repeat(40);

/**
 * Serves the last of `versions` at /model/, and all of them as the hub's tiny/bert. `style` is how the hub answers:
 * 'direct'; by a redirect to an address with the commit, 'cache', or to one without, 'cdn'; or as a mirror that names
 * the commit only on HEAD, 'head', or never, 'plain'. `fault(file, response, request)` may answer in its place, and
 * then returns true.
 */
function modelServer(style = 'direct') {
  const server = { versions: [bertFiles()], requests: [], missing: 404, fault: () => undefined, handler };
  function handler(request, response) {
    server.requests.push(request.url);
    const path = request.url.split('?')[0];
    const latest = server.versions.length - 1;
    if (path === '/api/models/tiny/bert/revision/main') return response.end(JSON.stringify({ sha: commitOf(latest) }));
    const route = /^\/(model|tiny\/bert\/resolve|cdn|api\/resolve-cache\/models\/tiny\/bert)(?:\/(main|\d+))?\/(.*)/;
    const [, place, revision = 'main', file] = route.exec(path);
    const version = revision === 'main' ? latest : revision[0] - 1;
    const body = server.versions[version]?.[file];
    if (place.endsWith('resolve') && style !== 'plain' && (style !== 'head' || request.method === 'HEAD')) {
      response.setHeader('x-repo-commit', commitOf(version));
      const target = { cache: `/api/resolve-cache/models/tiny/bert/${commitOf(version)}`, cdn: `/cdn/${version + 1}` }[
        style
      ];
      if (body && target) return response.writeHead(307, { location: `${target}/${file}` }).end();
    }
    if (server.fault(file, response, request)) return undefined;
    if (!body) return response.writeHead(server.missing).end();
    const first = server.versions.findIndex((files) => files[file]?.equals(body));
    return ranged(body, { etag: `"${first}"` })(response, request);
  }
  return server;
}

/** What the first release cached of a model: its files by name, and a mark for each that it asked for in vain. */
function firstReleaseCache(files) {
  const asked = ['modules.json', 'sentence_bert_config.json', 'config_sentence_transformers.json'];
  return {
    ...files,
    ...Object.fromEntries(asked.filter((name) => !files[name]).map((name) => [`${name}.missing`, ''])),
  };
}

module.exports = { bertFiles, commitOf, filesIn, firstReleaseCache, laterBertFiles, modelFiles, modelServer };
