import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as p}from"./chunk-H56OXLAT.js";import{v as n}from"./chunk-VSOHMDUW.js";import"./chunk-OVPG6ZN4.js";import"./chunk-6IB6M4Z5.js";import"./chunk-MQAGPUH3.js";import"./chunk-R3DWXCXB.js";import"./chunk-YWXE36RY.js";import"./chunk-TCALIGDV.js";import"./chunk-XWWL3WSR.js";import{Jc as i}from"./chunk-IJFABJGE.js";import"./chunk-ZEQCDLXT.js";import"./chunk-LM3MPZUU.js";import"./chunk-RXAKZ4EZ.js";import"./chunk-CXT4NVBU.js";import"./chunk-7SUFPW6A.js";var h=200,y=3e4,g=String.raw`
import sys
folders = [folder for folder in sys.path if folder]
sys.path[:] = folders
import hashlib, json, os, re

def read(path):
    return open(path, "rb").read() if os.path.isfile(path) else None

if os.environ["HERE_FIRST"]:
    folders.insert(0, ".")
for settings in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"):
    for value in re.findall(rb"(?m)^pythonpath *=(.*(?:\r?\n[ \t].*)*)", read(settings) or b""):
        folders[:0] = re.findall(r"[\w./-]+", value.decode("latin1"))

for index, (path, old) in enumerate(json.loads(os.environ["CHANGED"])):
    parts = path.split("/")
    for start in range(len(parts)):
        copies = (read(os.path.join(folder, *parts[start:])) for folder in folders)
        copy = next((copy for copy in copies if copy is not None), None)
        if copy is not None and hashlib.sha1(b"blob %d\0" % len(copy) + copy).hexdigest() == old:
            print("stale", index, end=" ")
            break
`;async function E({repo:r,installed:s=r.head,checks:a},f,l,d){let o=(s?await i(r,s,l):[]).filter(({path:t,before:e})=>t.endsWith(".py")&&e.mode!==n&&p(t)==="source").slice(0,h);if(o.length===0)return[];let c={SEARCH:g,CHANGED:JSON.stringify(o.map(({path:t,before:e})=>[t,e.id])),HERE_FIRST:a.some(t=>/\bpython[\d.]* (-\w+ )*-m /.test(t))?"yes":""},{output:m}=await f.run('python3 -c "$SEARCH"',{timeoutMs:y,signal:d,env:c});return[...m.text.matchAll(/stale (\d+)/g)].flatMap(([,t])=>o[Number(t)]?.path??[])}export{E as findStaleCopies};
