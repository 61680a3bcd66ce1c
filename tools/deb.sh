#!/bin/sh
# Packs what `make install PREFIX=/usr DESTDIR=WORK/root` wrote as OUT/muster_VERSION_ARCH.deb.
#
#   tools/deb.sh WORK OUT
set -eu
umask 022

out=$(realpath "$2")
cd "$1"
version=$(root/usr/bin/muster version)
documents=root/usr/share/doc/muster

strip --remove-section=.comment root/usr/bin/muster
gzip -9n root/usr/share/man/man1/muster.1
ln -sf muster.1.gz root/usr/share/man/man1/kubectl-muster.1.gz
rm root/usr/share/man/man1/kubectl-muster.1
mv $documents/LICENSE $documents/copyright
ln -s copyright $documents/LICENSE
mv root/usr/share/zsh/site-functions root/usr/share/zsh/vendor-completions

# dpkg-shlibdeps wants to be in a source package.
mkdir -p debian root/DEBIAN
printf 'Source: muster\n\nPackage: muster\nArchitecture: any\n' >debian/control
depends=$(dpkg-shlibdeps -O --warnings=0 root/usr/bin/muster)

cat >root/DEBIAN/control <<END
Package: muster
Version: ${version#muster }
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk root/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Section: admin
Priority: optional
Description: topology-aware gang scheduler for Kubernetes GPU clusters
 Muster starts a job's pods together or not at all, as close together as the
 hardware allows. This package has the scheduler, which is also its own command
 line and a plugin of kubectl, and its Helm chart.
END
(cd root && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
chmod -R u=rwX,go=rX root
dpkg-deb --root-owner-group --build root "$out"
