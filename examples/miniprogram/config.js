// Where Yizhan is served, then /hooks/ and the channel's id.
module.exports = { base: "https://bot.example.com/hooks/mini" };
