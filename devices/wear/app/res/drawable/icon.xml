<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="24dp" android:height="24dp" android:viewportWidth="24" android:viewportHeight="24">
  <path android:fillColor="#56B4E9" android:pathData="M3,6h11v4H3z" />
  <path android:fillColor="#E69F00" android:pathData="M10,14h11v4H10z" />
</vector>
