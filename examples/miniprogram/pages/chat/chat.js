const api = require("../../api");

const KEPT_LINES = 200;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const newId = () => `${Date.now()}-${Math.random().toString(36).slice(2)}`;
const tell = (error) => wx.showToast({ title: error.message, icon: "none" });

Page({
  data: { lines: [], draft: "", templates: [] },

  onLoad() {
    const { lines = [], after = 0 } = wx.getStorageSync("chat") || {};
    this.after = after;
    this.setData({ lines });
  },

  onShow() {
    this.shown = true;
    if (!this.listening) this.listen();
  },

  onHide() {
    this.shown = false;
  },

  async listen() {
    this.listening = true;
    while (this.shown) {
      try {
        this.setData({ templates: (await api.login()).templates });
        for (const reply of await api.replies(this.after)) await this.receive(reply);
      } catch (error) {
        tell(error);
        await pause(5000);
      }
    }
    this.listening = false;
  },

  // The next fetch tells the server to forget this reply, so it is saved here first.
  async receive({ number, text, file }) {
    const line = file ? { text: file.name, kind: file.kind, path: await api.file(number) } : { text };
    this.after = number;
    this.add(line);
  },

  add(line) {
    const lines = [...this.data.lines, { ...line, id: newId() }].slice(-KEPT_LINES);
    wx.setStorageSync("chat", { lines, after: this.after });
    this.setData({ lines });
  },

  type(event) {
    this.draftId = newId();
    this.setData({ draft: event.detail.value });
  },

  async send() {
    const text = this.data.draft.trim();
    if (!text) return;
    this.setData({ draft: "" });
    try {
      await api.send({ id: this.draftId, text });
      this.add({ text, mine: true });
    } catch (error) {
      this.setData({ draft: text });
      tell(error);
    }
  },

  async sendPhoto() {
    try {
      const chosen = await api.ask("chooseMedia", { count: 1, mediaType: ["image"], sizeType: ["compressed"] });
      const path = chosen.tempFiles[0].tempFilePath;
      const data = wx.getFileSystemManager().readFileSync(path, "base64");
      await api.send({ id: newId(), file: { kind: "image", data } });
      this.add({ kind: "image", path, mine: true });
    } catch (error) {
      tell(error);
    }
  },

  open(event) {
    const filePath = event.currentTarget.dataset.path;
    if (filePath) wx.openDocument({ filePath });
  },

  // WeChat asks only after a tap, and each acceptance allows one notice.
  allowNotice() {
    wx.requestSubscribeMessage({ tmplIds: this.data.templates });
  },
});
