// Preloaded into Next, whose development server would ask the registry for news of a later version.
const { fetch } = globalThis;
globalThis.fetch = (request, options) =>
  /^https:/.test(request.url ?? request) ? Promise.reject(new Error('This test is offline.')) : fetch(request, options);
