import { expect, test } from "vitest";
import { assigned, forge } from "./forge.ts";

const PNG = Buffer.from("89504e470d0a1a0a0000000d4948445200000001000000010806000000", "hex");

/** An upload to a private repository: only the signed link in the rendered text opens it. */
function upload(github, n, content) {
  const id = `0000000${n}-0000-4000-8000-000000000000`;
  const location = github.store(id, content);
  github.route(`GET /user-attachments/assets/${id}`, () => [404, "Not Found"]);
  github.route(`GET /signed/${id}.png`, ({ query }) => (query.jwt === "ok" ? [302, "", { location }] : [403, ""]));
  return {
    url: `${github.url}/user-attachments/assets/${id}`,
    html: `<img alt="" src="${github.url}/signed/${id}.png?v=1&amp;jwt=ok">`,
  };
}

test("uploaded images reach the task through their signed links, with no token sent", async () => {
  const github = await forge();
  const [first, second, strangers] = [1, 2, 3].map((n) => upload(github, n, PNG));
  github.addIssue({ body: `See ![shot](${first.url})`, body_html: first.html });
  github.addComment(1, `<img width="200" src="${second.url}" />`).body_html = second.html;
  github.addComment(1, `![](${strangers.url})`, "stranger").body_html = strangers.html;
  const { task, notices } = await assigned(github, github.events.labeled(1));

  const image = { mediaType: "image/png", base64: PNG.toString("base64") };
  expect([task.images, notices]).toEqual([[image, image], [expect.stringContaining("did not get 1 reply")]]);
  expect(github.downloads.map(({ authorizations }) => authorizations)).toEqual([[], []]);
});

test("an image that fails is skipped with a note, and no other server is asked", async () => {
  const github = await forge();
  const tall = Buffer.from(PNG);
  tall.writeUInt32BE(9000, 20);
  const uploads = [
    upload(github, 1, "<svg></svg>"),
    upload(github, 2, Buffer.alloc(4e6)),
    upload(github, 3, tall),
    { ...upload(github, 4, PNG), html: "" },
  ];
  const elsewhere = github.store("user-attachments/assets/00000009-0000-4000-8000-000000000000", PNG);
  const body = [elsewhere, ...uploads.map(({ url }) => url)].map((url) => `![](${url})`).join("\n");
  github.addIssue({ body, body_html: uploads.map(({ html }) => html).join("") });
  const { task, notices } = await assigned(github, github.events.labeled(1));

  expect(task.images).toEqual([]);
  expect(notices.map((notice) => notice.split("left out: ")[1]).toSorted()).toEqual([
    "it is larger than 3.75 MB.",
    "it is more than 8000 pixels long.",
    "it is not a PNG, JPEG, GIF or WebP file.",
    "its server answered 404.",
    "only images uploaded to the forge are fetched.",
  ]);
  expect(github.downloads).toHaveLength(3);
});

test("images that together are more than a provider takes in one request are cut short", async () => {
  const github = await forge();
  const uploads = [1, 2, 3, 4, 5].map((n) => upload(github, n, Buffer.concat([PNG], 3e6)));
  const body = uploads.map(({ url }) => `![](${url})`).join("\n");
  github.addIssue({ body, body_html: uploads.map(({ html }) => html).join("") });
  const { task, notices } = await assigned(github, github.events.labeled(1));
  expect([task.images.length, notices]).toEqual([3, ["Only 3 of 5 images fit in a request."]]);
});
