// A live session, in Node.js 26 or later. Start `judou api`, then:  node examples/api/stream.mjs [ADDRESS]
// Below these two lines, the code also runs in a page whose origin is among the server's `api_origins`.
const address = process.argv[2] ?? "http://127.0.0.1:6066";
const token = process.env.JUDOU_API_TOKEN;

const url = `${address.replace(/^http/, "ws")}/v1/stream?end_records=true`;
const socket = new WebSocket(url, token ? ["bearer", token] : []);

socket.onopen = () => {
  for (const text of ["大家好今天", "我们讨论两件事", "你们都", "准备好了吗"]) {
    socket.send(JSON.stringify({ text }));
  }
  socket.send(JSON.stringify({ end: true }));
};

socket.onmessage = (event) => {
  const message = JSON.parse(event.data);
  if (message.type === "draft") console.log("draft:", message.text);
  else if (message.type === "error") console.error("refused:", message.error);
  else if (message.type === "end") socket.close(1000);
  else console.log("sentence:", message.text);
};

socket.onerror = () => {
  throw new Error(`cannot use ${url}: check the address and the token`);
};
