// Yizhan's chat API, described in docs/channels/wechat.md.
const { base } = require("./config");

const ask = (method, options) =>
  new Promise((resolve, reject) =>
    wx[method]({ ...options, success: resolve, fail: (error) => reject(new Error(error.errMsg)) }),
  );

function bodyOf(response) {
  if (response.statusCode >= 300) throw new Error((response.data || {}).error || `HTTP ${response.statusCode}`);
  return response.data;
}

let loggingIn = null;

function login() {
  loggingIn =
    loggingIn ||
    ask("login")
      .then(({ code }) => ask("request", { url: `${base}/login`, method: "POST", data: { code } }))
      .then(bodyOf)
      .catch((error) => {
        loggingIn = null;
        throw error;
      });
  return loggingIn;
}

async function call(method, path, options, mayRetry = true) {
  const { token } = await login();
  const header = { Authorization: `Bearer ${token}` };
  const response = await ask(method, { url: `${base}/${path}`, header, ...options });
  if (response.statusCode === 401 && mayRetry) {
    loggingIn = null;
    return call(method, path, options, false);
  }
  bodyOf(response);
  return response;
}

module.exports = {
  ask,
  login,
  // Sending the same id again is safe: it is answered once.
  send: (message) => call("request", "messages", { method: "POST", data: message }),
  replies: async (after) => (await call("request", `replies?after=${after}&wait=25`)).data.replies,
  file: async (number) => (await call("downloadFile", `files/${number}`)).tempFilePath,
};
