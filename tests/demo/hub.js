// A hub on localhost that answers as Hugging Face's does: from another origin, and by redirects.
const { existsSync, statSync } = require('node:fs');
const { join } = require('node:path');
const { importModule } = require('../support');

const COMMIT = 'c0ffee'.padEnd(40, '0');
const CORS = { 'Access-Control-Allow-Origin': '*', 'Access-Control-Expose-Headers': 'X-Repo-Commit' };

/**
 * `folders` has the folder of each repository, by its id. Weights are redirected to a store on a third origin, and
 * small files to an address with the commit. `fault(file, response, request)` may answer for a file, and return true.
 */
async function openHub(folders) {
  const { serve } = await importModule('./scripts/lib/serve.mjs');
  const mounts = (prefixOf) => Object.fromEntries(Object.entries(folders).map(([id, at]) => [prefixOf(id), at]));
  const smallFiles = (id) => `/api/resolve-cache/models/${id}/${COMMIT}/`;
  const hub = { requests: [], downloads: [], fault: () => false };
  function deliver(request, response) {
    const file = request.url.split('/').at(-1);
    if (request.method === 'GET') hub.downloads.push(file);
    return hub.fault(file, response, request);
  }
  const store = await serve(
    mounts((id) => `/${id}/`),
    { headers: CORS, intercept: deliver },
  );
  function redirect(request, response) {
    hub.requests.push(request.url);
    const [, id, file] = /^\/(.+?)\/resolve\/\w+\/(.+)/.exec(request.url) ?? [];
    if (!id) return deliver(request, response);
    // The hub does not say whether a repository is private or not there.
    if (!folders[id]) return response.writeHead(401).end();
    response.setHeader('X-Repo-Commit', COMMIT);
    const path = join(folders[id], file);
    if (!existsSync(path) || !statSync(path).isFile()) return response.writeHead(404).end();
    const isLarge = /\.(safetensors|gguf)$/.test(file);
    return response
      .writeHead(isLarge ? 302 : 307, { Location: (isLarge ? `${store.url}${id}/` : smallFiles(id)) + file })
      .end();
  }
  const front = await serve(mounts(smallFiles), { headers: CORS, intercept: redirect });
  return Object.assign(hub, { url: front.url, close: () => Promise.all([front.close(), store.close()]) });
}

module.exports = { openHub };
