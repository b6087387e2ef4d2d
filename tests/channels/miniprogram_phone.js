// Runs the example mini program with a stand-in for `wx`, and prints its chat once a reply has come.
const [folder, base, ...codes] = process.argv.slice(2);
const storage = {};
let page;

globalThis.Page = (definition) => {
  page = { ...definition, setData: (changes) => Object.assign(page.data, changes) };
};
globalThis.wx = {
  login: ({ success }) => success({ code: codes.shift() }),
  getStorageSync: (key) => storage[key] || "",
  showToast: ({ title }) => {
    throw new Error(title);
  },
  setStorageSync(key, value) {
    storage[key] = value;
    if (value.lines.length === 2) {
      console.log(JSON.stringify({ ...value, templates: page.data.templates }));
      process.exit(0);
    }
  },
  async request({ url, method, header, data, success }) {
    const response = await fetch(url, { method, headers: header, body: data && JSON.stringify(data) });
    success({ statusCode: response.status, data: await response.json() });
  },
};

require(`${folder}/config.js`).base = base;
require(`${folder}/pages/chat/chat.js`);
page.onLoad();
page.onShow();
page.type({ detail: { value: "你好" } });
page.send();
