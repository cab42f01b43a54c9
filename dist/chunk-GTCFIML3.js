import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a as s}from"./chunk-655UMGU6.js";import{a,c as p}from"./chunk-7BT5C2GM.js";import{existsSync as w}from"node:fs";import{statSync as $}from"node:fs";var l={root:[],sudo:["sudo","-n"],userns:["unshare","--map-root-user"]},S=["--mount","--pid","--net","--ipc","--fork","--kill-child"],v=`
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
for folder in /lib/*-linux-gnu* /lib64; do export LD_LIBRARY_PATH="$folder\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; done
{ echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start; } 2>/dev/null
set -e
{ ip link set lo up || ifconfig lo up || perl -e 'socket S,2,2,0; $r=pack "a16sx22","lo",73; ioctl S,0x8914,$r or exit 1'; } 2>/dev/null ||
  { echo "the loopback could not be started: install iproute2" >&2; exit 1; } &
mount --no-mtab --no-canonicalize --all --fstab fstab
wait $!
cd root
pivot_root . .
umount --no-mtab --no-canonicalize --lazy .
cd /
exec "$@"`,y=`
"$@" <&0 & worker=$!
[ -S /dev/fd/2 ] || { wait $worker; exit; }
while kill -CONT $worker 2>/dev/null; do read -t 0.1 -u 2 || [ $? -gt 128 ] || exit 0; done`,i,m=!1;async function H(){if(i||u()[0]!=="sudo")return;let e={PATH:process.env.PATH},{failed:o,timedOut:t}=await s("sudo",["-n","true"],{env:e,extendEnv:!1,timeout:1e3,reject:!1});m=o&&!t}async function N(e){let o=[];for(let t of u())try{let r=await e(t);return i=t,r}catch(r){if(r instanceof a)throw r;o.push(`${t}: ${p(r).split(`
`)[0]}`)}throw new a(`No sandbox can be made here (${o.join("; ")||`${process.platform} has no Linux namespaces`}). Use a Linux runner that has util-linux and gives root, passwordless sudo or user namespaces, such as ubuntu-latest without a container. Or set "sandbox: off" (--sandbox off), which lets commands reach all that the job can.`)}function C(e,o,t){let[r,n]=[process.getuid?.(),process.getgid?.()],d=["setpriv","--inh-caps=-all","--ambient-caps=-all",`--bounding-set=-all${e==="root"&&$(o).uid!==0?",+dac_override,+fowner":""}`,"--no-new-privs"],h=e==="userns"?["unshare",`--map-user=${r}`,`--map-group=${n}`,"--keep-caps",...d]:[...d,`--reuid=${r}`,`--regid=${n}`,"--clear-groups"],g=["unshare",...e==="userns"?["--map-root-user"]:[],...S,"sh","-c",v,"errand"],b=["env","-i","PATH=/usr/bin:/bin","bash","--norc","-c",y,"errand",...t];return[...e==="sudo"?l.sudo:[],...g,...h,...b]}function f(e){return u().map(o=>[...l[o],...e])}function u(){return i?[i]:process.platform!=="linux"?[]:process.getuid?.()===0?["root","userns"]:m?["userns","sudo"]:["sudo","userns"]}async function F(e,o=!1){let t=o?f(["rm","-rf","--one-file-system","--"]):[],r=["sh","-c",'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'];for(let[n="",...c]of[...t,r]){if(!w(e))return;await s(n,[...c,e],{detached:!0,stdio:"ignore",reject:!1})}}import{existsSync as A,readFileSync as T,renameSync as k,writeFileSync as _}from"node:fs";import{homedir as P}from"node:os";import{isAbsolute as R,join as x}from"node:path";function Y({XDG_STATE_HOME:e=""}=process.env){return x(R(e)?e:x(P(),".local/state"),"errand")}function M(e,o){_(`${e}.new`,JSON.stringify(o),{mode:384}),k(`${e}.new`,e)}function G(e){return A(e)?JSON.parse(T(e,"utf8")):void 0}export{Y as a,M as b,G as c,H as d,N as e,C as f,F as g};
